package alerts

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
)

// Judge is what the built-in rules need to know of one.
type Judge struct {
	Metrics   []string
	HasBudget bool
}

const (
	// defaultDownAfter lets a restart or a burst of rate limits pass.
	defaultDownAfter = time.Minute
	// lately bounds the results that a look reads.
	lately = 10 * time.Minute
	// fewestErrors tells an outage from a conversation that the judge cannot read.
	fewestErrors = 5
)

func (w *Watcher) lookAtJudges(ctx context.Context, tx db.Reader, one *watch, records map[string]record) (news []Alert, err error) {
	for name, r := range records {
		if _, ok := w.Judges[name]; !ok && r.open() != nil && tx.Now.Sub(r.open().FiredAt) > removedAfter {
			news = append(news, r.open().ended(lapsed))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.Judges)) {
		j, open := w.Judges[name], records[name].open()
		var since *time.Time
		if one.Builtin == BudgetSpent {
			since, err = j.spentSince(ctx, tx, name)
		} else if open == nil {
			since, err = j.downSince(ctx, tx, one.After)
		}
		over := false
		if err == nil && open != nil && since == nil {
			over, err = j.answeredSince(ctx, tx, latest(open.FiredAt, tx.Now.Add(-lately)))
			newDay := tx.Now.UTC().Truncate(24 * time.Hour).After(open.FiredAt)
			over = over || one.Builtin == BudgetSpent && newDay
		}
		switch {
		case err != nil:
			return nil, db.Wrap("look at a judge", err)
		case over:
			news = append(news, open.ended(recovered))
		case open == nil && since != nil:
			news = append(news, Alert{Subject: name, Kind: one.Builtin, Since: *since})
		}
	}
	return news, nil
}

// downSince is set if an evaluation failed at least so long ago, and none has succeeded since.
func (j Judge) downSince(ctx context.Context, tx db.Reader, after time.Duration) (since *time.Time, err error) {
	if after == 0 {
		after = defaultDownAfter
	}
	// An evaluation that may not wait, or that the judge refuses for good, is an error at once.
	err = tx.QueryRow(ctx, `
		SELECT greatest(
			(SELECT max(since) FROM `+jobs.Failing+` f WHERE metric = ANY($1) AND since <= $2),
			(SELECT created_at FROM evaluator.scores WHERE status = 'error' AND metric = ANY($1) AND created_at BETWEEN $2 - $3::interval AND $2
			 ORDER BY created_at DESC OFFSET $4 LIMIT 1))`, j.Metrics, tx.Now.Add(-after), lately, fewestErrors-1).Scan(&since)
	if err != nil || since == nil {
		return nil, err
	}
	if answered, err := j.answeredSince(ctx, tx, *since); answered || err != nil {
		return nil, err
	}
	return since, nil
}

func (j Judge) answeredSince(ctx context.Context, tx db.Reader, t time.Time) (answered bool, err error) {
	err = tx.QueryRow(ctx, `
		SELECT (SELECT created_at FROM evaluator.scores WHERE created_at > $2 AND metric = ANY($1) AND status = 'ok' AND judge_model IS NOT NULL
		        ORDER BY created_at DESC LIMIT 1) IS NOT NULL`, j.Metrics, t).Scan(&answered)
	return answered, err
}

// spentSince is set if evaluations wait for the judge's budget, or were lately skipped for it.
func (j Judge) spentSince(ctx context.Context, tx db.Reader, name string) (since *time.Time, err error) {
	if !j.HasBudget {
		return nil, nil
	}
	err = tx.QueryRow(ctx, `
		SELECT coalesce((SELECT now() FROM eval.deferred WHERE judge = $2 LIMIT 1),
			(SELECT min(created_at) FROM evaluator.scores WHERE created_at > now() - $3::interval AND metric = ANY($1) AND left_out = 'over_budget'))`,
		j.Metrics, name, lately).Scan(&since)
	return since, err
}
