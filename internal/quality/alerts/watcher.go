package alerts

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
)

const (
	lookEvery   = 10 * time.Second
	lookTimeout = 45 * time.Second
	// looksAtOnce leaves the database's connections to the pipeline.
	looksAtOnce = 2
	// A rule that no replica has looked at for so long has left the config.
	removedAfter = 24 * time.Hour
)

// Settings wire a Watcher.
type Settings struct {
	Pool     *db.Pool
	Rules    []Rule
	Projects []string
	// Judges are by name.
	Judges map[string]Judge
	// Idle is how long a conversation's score may be in coming.
	Idle time.Duration
	// PublicURL is where the readers of a message find the pages.
	PublicURL string
	Logger    *slog.Logger
}

// Watcher looks at one config's rules.
type Watcher struct {
	Settings
	watches []*watch
	jobs    *jobs.Jobs
}

// New returns a Watcher that delivers through a runner which is not yet running.
func New(s Settings, runner *jobs.Runner) (*Watcher, error) {
	w := &Watcher{Settings: s, watches: watches(s.Rules, s.Projects), jobs: runner.Client}
	return w, errors.Join(w.serveRoutes(runner), runner.Schedule(jobs.Periodic{Name: "tidy alerts", Every: time.Hour, Run: w.tidy}))
}

// Run looks at each rule until ctx ends. It is no periodic job, since the
// replica that schedules those may lack this one's rules.
func (w *Watcher) Run(ctx context.Context) {
	var wg sync.WaitGroup
	slots := make(chan struct{}, looksAtOnce)
	for _, one := range w.watches {
		wg.Go(func() {
			wait.Repeat(ctx, lookEvery, lookTimeout, w.Logger, "look at the alert rule "+one.Name, func(ctx context.Context) error {
				slots <- struct{}{}
				defer func() { <-slots }()
				if ours, err := w.claim(ctx, one); !ours || err != nil {
					return err
				}
				return w.look(ctx, one)
			})
		})
	}
	wg.Wait()
}

// claim spares a replica the look that another has just taken. Nothing depends on it for correctness.
func (w *Watcher) claim(ctx context.Context, one *watch) (bool, error) {
	tag, err := w.Pool.Exec(ctx, `
		INSERT INTO evaluator.alert_rules AS r (project, name, watches, looked_at) VALUES ($1, $2, $3, now())
		ON CONFLICT (project, name) DO UPDATE SET watches = excluded.watches, looked_at = now() WHERE r.looked_at < now() - $4::interval`,
		one.project, one.Name, one.describe(), lookEvery/2)
	return tag.RowsAffected() > 0, db.Wrap("claim a look", err)
}

// look stores the alerts that have begun or ended.
func (w *Watcher) look(ctx context.Context, one *watch) error {
	var records map[string]record
	var news []Alert
	err := w.Pool.Read(ctx, one.project, func(tx db.Reader) (err error) {
		if records, err = one.records(ctx, tx); err != nil {
			return err
		}
		switch one.Builtin {
		case JudgeDown, BudgetSpent:
			news, err = w.lookAtJudges(ctx, tx, one, records)
		case TrafficStopped:
			news, err = one.lookAtTraffic(ctx, tx, records)
		default:
			news, err = w.lookAtMetric(ctx, tx, one, records)
		}
		return err
	})
	for _, a := range news {
		if earlier := records[a.Subject]; a.Outcome == "" && len(earlier) > 0 {
			a.Number = earlier[0].Number + 1
		}
		err = errors.Join(err, w.store(ctx, one, a))
	}
	return err
}

// ended returns an open alert with its outcome.
func (a *Alert) ended(outcome string) Alert {
	done := *a
	done.Outcome = outcome
	return done
}

// store fires an alert or, if it has an outcome, resolves it. It does nothing if another replica was first.
func (w *Watcher) store(ctx context.Context, one *watch, a Alert) error {
	status := firing
	err := w.Pool.Write(ctx, func(tx db.Tx) error {
		var row pgx.Row
		if a.Outcome == "" {
			row = tx.QueryRow(ctx, `
				INSERT INTO evaluator.alerts (project, rule, subject, number, kind, since, change) VALUES ($1, $2, $3, $4, $5, $6, $7)
				ON CONFLICT DO NOTHING RETURNING id`, one.project, one.Name, a.Subject, a.Number, string(a.Kind), a.Since, a.Change)
		} else {
			status, row = resolved, tx.QueryRow(ctx, `
				UPDATE evaluator.alerts SET resolved_at = now(), outcome = $2, change = change || jsonb_strip_nulls(jsonb_build_object('rate_after', $3::float8))
				WHERE id = $1 AND resolved_at IS NULL RETURNING id`, a.ID, a.Outcome, a.rateAfter())
		}
		if err := row.Scan(&a.ID); err != nil {
			return err
		}
		return w.enqueue(ctx, tx, a.ID, status, one.routes)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	if err == nil {
		w.Logger.Info("an alert is "+status, "rule", one.Name, "kind", a.Kind, "id", a.ID)
	}
	return db.Wrap("store an alert", err)
}

// tidy ends what no replica will see to any more.
func (w *Watcher) tidy(ctx context.Context) error {
	var batch pgx.Batch
	batch.Queue(`
		WITH removed AS (DELETE FROM evaluator.alert_rules WHERE looked_at < now() - $1::interval
		                 -- After a day without any server, the rules need a moment to be looked at.
		                 AND name <> ALL($3) RETURNING project, name)
		UPDATE evaluator.alerts SET resolved_at = now(), outcome = $2 WHERE resolved_at IS NULL AND (project, rule) IN (SELECT * FROM removed)`,
		removedAfter, ruleRemoved, db.Column(w.watches, func(one **watch) string { return (*one).Name }))
	batch.Queue(`UPDATE evaluator.alert_messages SET state = 'failed' WHERE state = 'pending' AND created_at < now() - $1::interval`, retryFor)
	batch.Queue(jobs.Delete(jobs.OlderThan), delivery{}.Kind(), retryFor)
	batch.Queue(`DELETE FROM evaluator.import_writes WHERE began_at < now() - $1::interval`, horizon+24*time.Hour)
	return db.Wrap("tidy alerts", w.Pool.SendBatch(ctx, &batch).Close())
}
