package pagedb

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// ThreadOutcome narrows a search to threads where something went a certain way.
type ThreadOutcome string

// The outcomes to search for.
const (
	ScoreFailed  ThreadOutcome = "failed"
	ScoreError   ThreadOutcome = "error"
	ScoreSkipped ThreadOutcome = "skipped"
	TurnError    ThreadOutcome = "turn_error"
)

// ThreadFilter is the released form of a [filter.Filter].
type ThreadFilter struct {
	Slice
	Metric, MetricVersion, Name string
	Outcome                     ThreadOutcome
	// ID is a conversation id or a trace id.
	ID string
	// Text is looked for in inputs and outputs, whatever its case.
	Text       string
	WorstFirst bool
}

func (f ThreadFilter) filter() filter.Filter {
	converted := filter.Filter{
		From: f.From.UTC().Format(time.RFC3339Nano), To: cmp.Or(f.To, filter.Latest).UTC().Format(time.RFC3339Nano), App: f.App, Version: f.Version,
		Metric: f.Metric, MetricVersion: f.MetricVersion, Name: f.Name, Show: string(f.Outcome), ID: f.ID, Text: f.Text,
	}
	if f.WorstFirst {
		converted.Sort = filter.Worst
	}
	return converted
}

// SearchThreads returns up to limit threads that match, starting behind after.
func (r Reader) SearchThreads(ctx context.Context, f ThreadFilter, after *SearchMark, limit int) (ThreadHits, error) {
	s, err := r.NewSearch(ctx, f.filter())
	if err != nil {
		return ThreadHits{}, err
	}
	return s.Page(ctx, after, limit)
}

// ThreadRows describes the threads that a search found.
func (r Reader) ThreadRows(ctx context.Context, hits []ThreadHit, f ThreadFilter) ([]ThreadRow, error) {
	s, err := r.NewSearch(ctx, f.filter())
	if err != nil {
		return nil, err
	}
	return s.Describe(ctx, hits)
}

// Search walks the rows of a filter along an index, so that a page costs only what it takes to fill it.
type Search struct {
	*filterdb.Query
	// Patience is how long a page may look before it pauses.
	Patience time.Duration

	tx    pgx.Tx
	order string
	// sorted says that Rows are few enough for each query to sort them all.
	sorted bool
	// promising selects the tallies that count a row which may match.
	promising string
}

// NewSearch plans the search for a filter.
func (r Reader) NewSearch(ctx context.Context, f filter.Filter) (*Search, error) {
	q, err := filterdb.Compile(ctx, r.tx, f)
	if err != nil {
		return nil, err
	}
	s := &Search{Query: q, Patience: searchPatience, tx: r.tx, order: `started_at DESC, id DESC`, sorted: q.Rows != q.Table}
	tallied := ` > 0 AND ` + sliceHours + ` AND ` + filterdb.OfApp
	switch {
	case q.OverScores:
		counted := map[string]string{filter.ScoreFailed: `failed`, filter.ScoreSkipped: `skipped`, filter.ScoreError: `errors`}[f.Show]
		s.promising = `evaluator.score_tallies WHERE ` + cmp.Or(counted, `stored`) + tallied + ` AND ` + filterdb.OfResult
	case f.Show == filter.TurnError:
		s.promising = `evaluator.turn_tallies WHERE errors` + tallied
	default:
		s.promising = `evaluator.turn_tallies WHERE turns` + tallied
	}
	if q.WorstFirst {
		s.order = q.Shortfall + ` DESC, ` + s.order
		err = s.chooseWayToWorst(ctx)
	}
	return s, db.Wrap("plan a search", err)
}

// chooseWayToWorst sorts the scores of the time range if they are few, and otherwise leaves the order to the index.
func (s *Search) chooseWayToWorst(ctx context.Context) error {
	if s.sorted {
		return nil
	}
	s.Args["few"] = fewEnoughToSort
	err := s.tx.QueryRow(ctx, `SELECT NOT EXISTS (
		SELECT FROM (SELECT sum(stored) OVER (ROWS UNBOUNDED PRECEDING) AS n FROM evaluator.score_tallies WHERE `+sliceHours+`) t WHERE n > @few)`,
		s.Args).Scan(&s.sorted)
	if s.sorted {
		s.Rows = `(SELECT * FROM ` + s.Table + ` WHERE ` + filterdb.InTime + ` OFFSET 0)`
	}
	return err
}
