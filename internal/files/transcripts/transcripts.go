// Package transcripts writes stored conversations as the JSON Lines that score and import read.
package transcripts

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/turnrow"
	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Each read is short and ends before its lines are written, so a slow reader holds no connection.
const batchesPerRead = 20

// Request says what to write.
type Request struct {
	Project string
	Filter  filter.Filter
	// Limit counts lines, and is 0 for all.
	Limit int
	// Patient lets the selection take as long as it takes.
	Patient bool
}

// Written counts the lines, and the batches that were left out because some of their text had expired.
type Written struct{ Lines, Expired int }

// line is one batch, since that is what conversation metrics see.
type line struct {
	ConversationID string            `json:"conversation_id"`
	BatchID        string            `json:"batch_id,omitempty"`
	App            string            `json:"app,omitempty"`
	AppVersion     string            `json:"app_version,omitempty"`
	UserID         string            `json:"user_id,omitempty"`
	Dimensions     json.RawMessage   `json:"dimensions,omitempty"`
	StartedAt      time.Time         `json:"started_at"`
	Goal           string            `json:"goal,omitempty"`
	Aborted        bool              `json:"aborted,omitempty"`
	Messages       []json.RawMessage `json:"messages"`
	Tools          []json.RawMessage `json:"tools,omitempty"`
	Labels         map[string]any    `json:"labels,omitempty"`
	GivenLabels    []givenLabel      `json:"given_labels,omitempty"`

	expired bool
}

// Write writes a line for each batch that matches, and for each turn without a conversation, in the filter's order.
func Write(ctx context.Context, pool *db.Pool, r Request, w io.Writer) (done Written, err error) {
	// What has expired does not count towards the limit, and is only found out by reading it.
	var matches []filterdb.Match
	seen := map[string]bool{}
	for asked := r.Limit; ; asked *= 4 {
		err = pool.Read(ctx, r.Project, func(tx db.Reader) (err error) {
			if r.Patient {
				err = tx.LiftTimeout(ctx)
			}
			if err == nil {
				matches, err = filterdb.Select(ctx, tx, r.Filter, asked)
			}
			return err
		})
		if err != nil {
			return done, err
		}
		more := asked > 0 && len(matches) == asked
		for some := range slices.Chunk(slices.DeleteFunc(matches, func(m filterdb.Match) bool { return seen[m.SubjectID] }), batchesPerRead) {
			if err := done.write(ctx, pool, r, some, w); err != nil || r.Limit > 0 && done.Lines == r.Limit {
				return done, err
			}
			for _, m := range some {
				seen[m.SubjectID] = true
			}
		}
		if !more {
			return done, nil
		}
	}
}

func (done *Written) write(ctx context.Context, pool *db.Pool, r Request, matches []filterdb.Match, w io.Writer) error {
	var lines []*line
	err := pool.ReadPage(ctx, r.Project, func(tx db.Reader) error {
		for _, m := range matches {
			if r.Limit > 0 && done.Lines+len(lines) == r.Limit {
				break
			}
			switch l, err := read(ctx, tx, m); {
			case err != nil:
				return db.Wrap("read a transcript", err)
			case l == nil: // erased or regrouped since it was selected
			case l.expired:
				done.Expired++
			default:
				lines = append(lines, l)
			}
		}
		return nil
	})
	for _, l := range lines {
		if err != nil {
			break
		}
		_, err = w.Write(append(input.Encode(l), '\n'))
		done.Lines++
	}
	return err
}

func read(ctx context.Context, tx db.Reader, m filterdb.Match) (*line, error) {
	l := &line{ConversationID: m.ConversationID, BatchID: m.BatchID}
	which, args := `conversation_id = $2 AND batch_id = $3`, []any{tx.Project, m.ConversationID, m.BatchID}
	if m.ConversationID == "" {
		// It needs a name that stays the same from one export to the next.
		l.ConversationID, which, args = "turn-"+m.SubjectID, `id = $2`, []any{tx.Project, db.UUID(m.SubjectID)}
	}
	var turns []conversation.Turn
	var scanner turnrow.Scanner
	var expired bool
	err := db.Each(ctx, tx, `SELECT coalesce(t.goal, ''), t.expired, `+turnrow.Summary+`, `+turnrow.Content+`
		FROM evaluator.turns t WHERE project = $1 AND is_current AND `+which+` ORDER BY position`,
		args, append([]any{&l.Goal, &expired}, db.ExactJSON(scanner.Whole())...), func() error {
			turns, l.expired = append(turns, scanner.Take()), l.expired || expired
			return nil
		})
	if err != nil || len(turns) == 0 {
		return nil, err
	}
	l.App, l.AppVersion, l.UserID, l.StartedAt = turns[0].App, turns[0].AppVersion, turns[0].UserID, turns[0].StartedAt
	err = db.Each(ctx, tx, `SELECT goal, state = 'aborted', app, app_version, user_id,
		nullif(evaluator.batch_dimensions(project, conversation_id, batch_id), '{}') FROM evaluator.batches WHERE id = $1`,
		[]any{db.UUID(m.SubjectID)}, []any{&l.Goal, &l.Aborted, &l.App, &l.AppVersion, &l.UserID, &l.Dimensions}, func() error { return nil })
	if err != nil || l.expired {
		return l, err
	}
	l.Messages, l.Tools = input.Exported(turns)
	return l, l.readLabels(ctx, tx, m, turns)
}
