package topics

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

const (
	examplesListed = 3
	// newFor is how long a topic counts as new.
	newFor = 7 * 24 * time.Hour
)

// Listing is the topics of some traffic. Those in which most conversations fail come first.
type Listing struct {
	Topics []*Topic `json:"topics"`
	// Waiting are the apps that have no topics yet.
	Waiting []Waiting `json:"waiting"`
	// Needed is how many conversations an app must have.
	Needed int `json:"needed"`
	// ByMeaning says that any of the project's topics were found by embeddings.
	ByMeaning bool `json:"embeddings"`
}

// Waiting is an app without topics.
type Waiting struct {
	App string `json:"app"`
	// Has counts its conversations, less those known to hold nothing but greetings, or no text.
	Has int `json:"conversations"`
}

// Topic is one row of a listing. Each app has its own row for [Other].
type Topic struct {
	ID   string `json:"topic"`
	App  string `json:"app"`
	Name string `json:"name"`
	New  bool   `json:"new"`
	// Merged are the topics that a person merged into it.
	Merged []string `json:"merged"`

	Conversations int `json:"conversations"`
	// Share is of the app's conversations that have a topic.
	Share float64 `json:"share"`
	// Failing conversations have a failed score or a failed turn.
	Failing int    `json:"failing"`
	Trend   Trend  `json:"trend"`
	Rates   []Rate `json:"metrics"`

	Typical []Example `json:"typical"`
	Worst   []Example `json:"worst"`
}

// Example is a conversation of a topic.
type Example struct {
	ConversationID string `json:"conversation_id"`
	BatchID        string `json:"batch_id"`
	// Said is the start of what its user said. It is empty once that has expired.
	Said string `json:"said"`
}

// FilterKeys are those of a filter that a listing takes in an address.
func FilterKeys() []string {
	return append([]string{"range", "from", "to", dimension.App, dimension.Version}, dimension.BuiltIn...)
}

// List returns the topics of the traffic that a filter chooses. count is the configured number of topics, or 0.
func List(ctx context.Context, tx db.Reader, f filter.Filter, count int) (*Listing, error) {
	l := &Listing{Topics: []*Topic{}, Needed: (&Finder{Count: count}).needs()}
	var err error
	l.Waiting, err = db.Collect[Waiting](ctx, tx, `
		SELECT app, greatest(0, t.conversations - coalesce(m.seen - m.sampled, 0))::int
		FROM (SELECT app, sum(batches) AS conversations FROM evaluator.turn_tallies WHERE project = $1 AND $2 IN ('', app) GROUP BY app) t
		LEFT JOIN (SELECT app, seen, sampled, model IS NOT NULL AS fitted FROM evaluator.topic_models WHERE project = $1) m USING (app)
		WHERE fitted IS NOT TRUE AND t.conversations > 0 ORDER BY 2 DESC, 1 LIMIT 50`, tx.Project, f.App)
	if err != nil {
		return nil, db.Wrap("count conversations", err)
	}
	known, err := Known(ctx, tx)
	if len(known) == 0 || err != nil {
		return l, err
	}
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM evaluator.topic_models WHERE project = $1 AND embedder <> '')`, tx.Project).Scan(&l.ByMeaning)
	if err != nil {
		return nil, db.Wrap("read the topics' models", err)
	}
	// Shares are of all topics, also where one is asked for.
	only := f.Topic
	f.Topic = ""
	traffic, err := rollup.Read(ctx, tx, f)
	if err != nil {
		return nil, err
	}
	tallies := slices.DeleteFunc(tallyUp(traffic, known), func(t *tally) bool { return cmp.Or(only, t.ID) != t.ID })
	for _, t := range tallies {
		l.Topics = append(l.Topics, t.Topic)
	}
	slices.SortFunc(l.Topics, func(a, b *Topic) int {
		return cmp.Or(b.Failing-a.Failing, b.Conversations-a.Conversations, cmp.Compare(a.App, b.App), cmp.Compare(a.ID, b.ID))
	})
	return l, addExamples(ctx, tx, tallies)
}

// Identity is what is known of a topic whatever the traffic.
type Identity struct {
	ID, App, Name string
	// MergedInto is empty unless it was merged.
	MergedInto  string
	New, Active bool
}

// Known returns every topic that a project has had, in the order in which they were found.
func Known(ctx context.Context, tx db.Reader) ([]Identity, error) {
	known, err := db.Collect[Identity](ctx, tx, `
		SELECT 't' || number, app, coalesce(given_name, found_name, 't' || number), coalesce('t' || merged_into, ''),
		       newcomer AND found_at > now() - $2::interval, active
		FROM evaluator.topics WHERE project = $1 ORDER BY number`, tx.Project, newFor)
	return known, db.Wrap("read the topics", err)
}

func addExamples(ctx context.Context, tx db.Reader, tallies []*tally) error {
	var places []int
	var starts []time.Time
	var hashes []int32
	for i, t := range tallies {
		for _, w := range t.worst {
			places, starts, hashes = append(places, i), append(starts, time.Unix(w.at, 0)), append(hashes, int32(w.conversation))
		}
	}
	type found struct {
		Place int
		Worst bool
		Batch string
	}
	// A rollup knows a conversation by the hash of its id, and a turn by the second in which it started.
	all, err := db.Collect[found](ctx, tx, `
		SELECT place, worst, batch::text FROM (
			SELECT k.n::int - 1 AS place, false AS worst, e.batch, e.rank::bigint
			FROM unnest($2::text[]) WITH ORDINALITY AS k(topic, n), LATERAL (
				SELECT * FROM evaluator.topic_examples WHERE project = $1 AND number = substr(nullif(k.topic, 'other'), 2)::int AND rank IS NOT NULL ORDER BY rank LIMIT $3) e
			UNION ALL
			SELECT k.place, true, b.id, k.n FROM unnest($4::int[], $5::timestamptz[], $6::int[]) WITH ORDINALITY AS k(place, at, hash, n), LATERAL (
				SELECT conversation_id, batch_id FROM evaluator.turns WHERE started_at >= k.at AND started_at < k.at + interval '1 second'
				AND project = $1 AND is_current AND hashtext(conversation_id) = k.hash LIMIT 1) t, LATERAL (
				SELECT id FROM evaluator.batches WHERE conversation_id = t.conversation_id AND project = $1 AND batch_id = t.batch_id AND turn_count > 0 LIMIT 1) b
		) e ORDER BY rank`,
		tx.Project, db.Column(tallies, func(t **tally) string { return (*t).ID }), examplesListed, places, starts, hashes)
	if err != nil {
		return db.Wrap("find examples", err)
	}
	openings, err := readOpenings(ctx, tx, db.Column(all, func(f *found) string { return f.Batch }), "")
	if err != nil {
		return err
	}
	// Both queries saw the same moment, so each batch has its opening.
	for i, o := range openings {
		const shown = 200
		t := tallies[all[i].Place]
		example := Example{o.conversationID, o.batchID, fmt.Sprintf("%.*s", shown, strings.ReplaceAll(o.Said, "\n", " / "))}
		if all[i].Worst {
			t.Worst = append(t.Worst, example)
		} else {
			t.Typical = append(t.Typical, example)
		}
	}
	return nil
}
