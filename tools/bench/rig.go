package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

const pollInterval = 10 * time.Millisecond

// rig is a server, ours or another, on a database of its own.
type rig struct {
	*process
	exporter
	bench *bench
	name  string
	db    *database
	// ready is what our server, or the floor, logs when it has started.
	ready struct {
		Msg, HTTP, Web string
		Metrics        []string
	}
}

// setup says how to run our server.
type setup struct {
	// settle is 0 where the work is timed. A wait that overlaps the work could not fairly be subtracted.
	settle   time.Duration
	config   string
	postgres map[string]string
}

func (b *bench) newRig(ctx context.Context, name string, settings map[string]string, start func(*rig) error) (*rig, error) {
	db, err := b.newDatabase(ctx, name, settings)
	if err != nil {
		return nil, err
	}
	r := &rig{bench: b, name: name, db: db}
	if err := start(r); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// serve starts our server.
func (b *bench) serve(ctx context.Context, name string, s setup) (*rig, error) {
	if b.Config != "" {
		more, err := os.ReadFile(b.Config)
		if err != nil {
			return nil, err
		}
		s.config += "\n" + string(more)
	}
	return b.newRig(ctx, name, s.postgres, func(r *rig) error {
		config := filepath.Join(r.db.dir, "config.yaml")
		if err := os.WriteFile(config, []byte(s.config), 0o600); err != nil {
			return err
		}
		const free = "127.0.0.1:0"
		args := []string{"serve", "--log-format=json", "--grpc", free, "--http", free, "--web", free,
			"--config", config, "--database-url", r.db.cluster.URL(), "--settle", s.settle.String()}
		if b.Profile != "" {
			args = append(args, "--profiling")
		}
		return r.start(ctx, b.Binary, args...)
	})
}

// serveAsFloor starts a copy of this program that serves the floor.
func (b *bench) serveAsFloor(ctx context.Context, name string) (*rig, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return b.newRig(ctx, name, nil, func(r *rig) error { return r.start(ctx, self, "--serve-floor", r.db.cluster.URL()) })
}

// start launches a program and waits for it to log its addresses.
func (r *rig) start(ctx context.Context, program string, args ...string) (err error) {
	if r.process, err = launch(r.db.dir, nil, program, args...); err != nil {
		return err
	}
	return r.await(ctx, pollInterval, func() (bool, error) {
		log, err := os.ReadFile(r.log)
		for line := range bytes.Lines(log) {
			if json.Unmarshal(line, &r.ready) == nil && r.ready.Msg == "ready" {
				r.url = "http://" + r.ready.HTTP + "/v1/traces"
				return true, nil
			}
		}
		return false, err
	})
}

func (r *rig) close() {
	if r.process != nil {
		r.kill()
	}
	r.db.close()
}

// measure times a part of a scenario. The part's name goes into those of its profiles.
func (r *rig) measure(ctx context.Context, part string, run func() error) (cost, error) {
	if r.bench.Statements {
		if _, err := r.db.Exec(ctx, `SELECT pg_stat_statements_reset()`); err != nil {
			return cost{}, err
		}
	}
	runtime.GC() // of what making the workload left
	saveProfiles := r.profile(ctx, part)
	before, errBefore := r.cpu()
	began := time.Now()
	err := run()
	wall := time.Since(began)
	after, errAfter := r.cpu()
	if err = errors.Join(err, errBefore, errAfter, saveProfiles()); err == nil && r.bench.Statements {
		err = r.db.printStatements(ctx)
	}
	return cost{wall, after.server - before.server, after.postgres - before.postgres, after.generator - before.generator}, err
}

func (r *rig) cpu() (cost, error) {
	server, errServer := familyCPU(r.pid, 0)
	postgres, errPostgres := r.db.cpu()
	generator, errGenerator := ownCPU()
	return cost{0, server, postgres, generator}, errors.Join(errServer, errPostgres, errGenerator)
}

// drain waits until nothing acknowledged is left to group, close or score, judges aside.
// It reads a few index entries, where counting scores would slow the server down.
func (r *rig) drain(ctx context.Context) error {
	return r.await(ctx, pollInterval, func() (drained bool, err error) {
		err = r.db.QueryRow(ctx, `
			SELECT coalesce(least((SELECT min(due_at) FROM evaluator.queue),
			                      (SELECT min(due_at) FROM evaluator.batches WHERE due_at IS NOT NULL)) > now() + '1 minute', true)
			   AND NOT EXISTS (SELECT FROM evaluator_jobs.river_job WHERE state IN ('available', 'running') AND queue = 'heavy')`).Scan(&drained)
		return drained, err
	})
}

// verify checks that the database holds just what was sent, and that every metric has scored all of it.
func (r *rig) verify(ctx context.Context, sent ...workload.Spec) error {
	var spans, turns, ended int
	for _, spec := range sent {
		spans, turns = spans+spec.SpanCount(), turns+spec.TurnCount()
		if !spec.Unended {
			ended += spec.Conversations
		}
	}
	want := map[string]int{"eval.spans": spans, "eval.turns": turns, "eval.conversations WHERE state = 'closed'": ended}
	var errs []error
	for rows, want := range want {
		if got, err := r.db.count(ctx, rows); err != nil || got != want {
			errs = append(errs, err, fmt.Errorf("%s: %d rows, want %d", rows, got, want))
		}
	}
	scored, err := collect[struct {
		Metric, Scope  string
		Rows, Subjects int
	}](ctx, r.db, `SELECT metric, scope, count(*), count(DISTINCT turn_id) FROM eval.scores WHERE status = 'ok' GROUP BY 1, 2`)
	for _, m := range scored {
		if want := map[string]int{"turn": turns, "conversation": ended}[m.Scope]; m.Rows != want || m.Subjects != want {
			errs = append(errs, fmt.Errorf("%s: %d scores of %d subjects, want %d", m.Metric, m.Rows, m.Subjects, want))
		}
	}
	if len(scored) == 0 || ended > 0 && len(scored) != len(r.ready.Metrics) {
		errs = append(errs, fmt.Errorf("of the metrics %q, only these gave scores: %v", r.ready.Metrics, scored))
	}
	return errors.Join(append(errs, err)...)
}
