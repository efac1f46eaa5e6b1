package topics

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// app is what has a model. Its name is written as in the tallies.
type app struct{ Project, Name string }

// appOfBatch is the name of the app of the batch b.
const appOfBatch = `coalesce(nullif(left(b.app, 200), ''), '(none)')`

// Whoever gives conversations their topics shares this lock, and whoever changes a
// model or a merge takes it alone. So once a change is committed, nothing is
// still being placed by what it replaced, and a pass over the conversations misses none.
const (
	lockToPlace  = `SELECT pg_advisory_xact_lock_shared(x'746f7069'::int, 0)`
	lockToChange = `SELECT pg_advisory_xact_lock(x'746f7069'::int, 0)`
)

// stored is an app's model as the database has it.
type stored struct {
	// Model is nil while there is too little to fit.
	*Model
	revision int
	fittedAt time.Time
	size     int
	// mergedInto is by number.
	mergedInto map[int]int
}

// load returns a revision of 0 for an app that was never fitted.
func load(ctx context.Context, q db.Querier, a app) (*stored, error) {
	s := &stored{}
	var encoded []byte
	err := db.Each(ctx, q, `
		SELECT revision, fitted_at, model,
		       (SELECT jsonb_object_agg(number, merged_into) FROM evaluator.topics WHERE project = $1 AND app = $2 AND merged_into IS NOT NULL)
		FROM evaluator.topic_models WHERE project = $1 AND app = $2`,
		[]any{a.Project, a.Name}, []any{&s.revision, &s.fittedAt, &encoded, &s.mergedInto}, func() error { return nil })
	if s.size = len(encoded); err != nil || encoded == nil {
		return s, db.Wrap("read the topics' model", err)
	}
	// One that cannot be read must not stop conversations from closing. The next refit replaces it.
	if gob.NewDecoder(bytes.NewReader(encoded)).Decode(&s.Model) != nil {
		s.Model = nil
	}
	return s, nil
}

func (m *Model) encode() ([]byte, error) {
	if m == nil {
		return nil, nil
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(m); err != nil {
		return nil, fmt.Errorf("encode the topics' model: %w", err)
	}
	return encoded.Bytes(), nil
}

// topicOf returns a conversation's topic, after any merge.
func (s *stored) topicOf(c *Conversation, embedder string) string {
	number, _ := s.place(c, embedder)
	return id(cmp.Or(s.mergedInto[number], number))
}
