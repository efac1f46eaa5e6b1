package alerts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
)

const (
	retryFor     = 24 * time.Hour
	longestPause = time.Minute
)

// delivery is the job that sends one row of alert_messages.
type delivery struct {
	Message int64 `json:"message"`
}

func (delivery) Kind() string { return "alert" }

// queue is hashed, as River allows few characters.
func (r route) queue() string { return fmt.Sprintf("alert_%x", uint64(ids.Hash(r.name))) }

func (w *Watcher) serveRoutes(runner *jobs.Runner) error {
	byQueue := map[string]route{}
	for _, rule := range w.Rules {
		for _, to := range rule.routes() {
			byQueue[to.queue()] = to
			if err := runner.Serve(to.queue(), 1); err != nil {
				return err
			}
		}
	}
	jobs.Handle(runner, func(ctx context.Context, job *river.Job[delivery]) error {
		pause, err := w.deliver(ctx, job.Args.Message, byQueue[job.Queue])
		if err != nil {
			// River's own retries would soon be hours apart.
			if pause = lookEvery; ctx.Err() == nil {
				w.Logger.Warn("could not read or store an alert's message; will try again", "error", err)
			}
		}
		if pause > 0 {
			return river.JobSnooze(pause)
		}
		return nil
	})
	return nil
}

func (w *Watcher) enqueue(ctx context.Context, tx db.Tx, alert, status string, routes []route) error {
	var queued []river.InsertManyParams
	for _, to := range routes {
		var job delivery
		if err := tx.QueryRow(ctx, `INSERT INTO evaluator.alert_messages (alert, status, route) VALUES ($1, $2, $3) RETURNING id`,
			alert, status, to.name).Scan(&job.Message); err != nil {
			return err
		}
		queued = append(queued, river.InsertManyParams{Args: job, InsertOpts: &river.InsertOpts{Queue: to.queue()}})
	}
	return jobs.In(tx).Enqueue(ctx, w.jobs, queued)
}

// deliver makes one attempt, and returns the pause before the next if one is needed.
func (w *Watcher) deliver(ctx context.Context, id int64, to route) (time.Duration, error) {
	var alert, project, status string
	var attempts int
	var behind bool
	err := w.Pool.QueryRow(ctx, `
		SELECT a.id, a.project, m.status, m.attempts, EXISTS (
			SELECT FROM evaluator.alerts o JOIN evaluator.alert_messages earlier ON earlier.alert = o.id
			WHERE (o.project, o.rule, o.subject) = (a.project, a.rule, a.subject) AND earlier.route = m.route AND earlier.id < m.id AND earlier.state = 'pending')
		FROM evaluator.alert_messages m JOIN evaluator.alerts a ON a.id = m.alert WHERE m.id = $1 AND m.state = 'pending'`, id).
		Scan(&alert, &project, &status, &attempts, &behind)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return 0, nil
	case err != nil || behind:
		// The end of an alert must not overtake its beginning.
		return 2 * time.Second, err
	}
	var m Message
	if err := w.Pool.Read(ctx, project, func(tx db.Reader) (err error) {
		m, err = w.compose(ctx, tx, alert, status)
		return err
	}); err != nil {
		return 0, err
	}

	// A shutdown between sending and noting it would send the message twice.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*sendTimeout)
	defer cancel()
	state, cause, pause := "sent", "", time.Duration(0)
	if retryAfter, err := to.send(ctx, m); err != nil {
		state, cause, pause = "pending", err.Error(), max(retryAfter, min(wait.Backoff(attempts+1), longestPause))
		if attempts == 0 {
			w.Logger.Warn("an alert was not delivered; will try again", "to", to.name, "error", err)
		}
	}
	_, err = w.Pool.Exec(ctx, `UPDATE evaluator.alert_messages SET state = $2, error = $3, attempts = attempts + 1 WHERE id = $1`, id, state, cause)
	return pause, err
}

// compose writes a message from what is stored now, so that nothing which was erased meanwhile is sent.
func (w *Watcher) compose(ctx context.Context, tx db.Reader, id, status string) (Message, error) {
	found, err := db.Collect[Alert](ctx, tx, selectAlerts+`WHERE id = $1`, id)
	if err != nil || len(found) == 0 {
		return Message{}, errors.Join(err, pgx.ErrNoRows)
	}
	a := found[0]
	if status == firing {
		a.ResolvedAt, a.Outcome = nil, ""
	}
	quote := slices.ContainsFunc(w.Rules, func(r Rule) bool { return r.Name == a.Rule && r.IncludeText })
	if !quote {
		a.FoundTopic = ""
	}
	m := a.Message(w.PublicURL)
	if status == firing && a.Change != nil {
		m.Examples, err = a.examples(ctx, tx, w.PublicURL, quote)
	}
	return m, err
}
