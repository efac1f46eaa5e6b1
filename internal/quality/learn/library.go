package learn

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// refreshEvery is how long a replica may go on with the model before.
const refreshEvery = 500 * time.Millisecond

// learned is what package metrics offers of a learned metric, beyond its public interface.
type learned interface {
	Wish() *model.Wish
	With(*model.Model) (metrics.Metric, error)
}

// WishOf returns which stored model a metric uses, or nil if it uses none.
func WishOf(metric metrics.Metric) *model.Wish {
	if m, ok := metric.(learned); ok {
		return m.Wish()
	}
	return nil
}

// Library gives a suite's learned metrics the model that each project has in use. It is safe for concurrent use.
type Library struct {
	pool   *db.Pool
	logger *slog.Logger
	suite  []metrics.Metric

	refreshing sync.Mutex
	current    atomic.Pointer[map[use]loaded]
}

type use struct{ project, metric string }

type loaded struct {
	modelID string
	metrics.Metric
}

// NewLibrary returns a library that has no models until it is refreshed.
func NewLibrary(pool *db.Pool, suite []metrics.Metric, logger *slog.Logger) *Library {
	l := &Library{pool: pool, logger: logger, suite: slices.DeleteFunc(slices.Clone(suite), func(m metrics.Metric) bool { return WishOf(m) == nil })}
	l.current.Store(&map[use]loaded{})
	return l
}

// For returns a metric of the suite as it is in a project.
func (l *Library) For(project string, metric metrics.Metric) metrics.Metric {
	if current := *l.current.Load(); len(current) > 0 {
		if m, ok := current[use{project, metric.Info().Name}]; ok {
			return m.Metric
		}
	}
	return metric
}

// SuiteFor is For of each metric.
func (l *Library) SuiteFor(project string, suite []metrics.Metric) []metrics.Metric {
	return db.Column(suite, func(m *metrics.Metric) metrics.Metric { return l.For(project, *m) })
}

// Follow keeps the library up to date until ctx ends.
func (l *Library) Follow(ctx context.Context) {
	if len(l.suite) > 0 {
		wait.Repeat(ctx, refreshEvery, time.Minute, l.logger, "look for new models", l.Refresh)
	}
}

// Refresh loads the models that have come into use, and drops those that have left it.
func (l *Library) Refresh(ctx context.Context) error {
	l.refreshing.Lock()
	defer l.refreshing.Unlock()
	before, after := *l.current.Load(), map[use]loaded{}
	for _, metric := range l.suite {
		name, args := metric.Info().Name, Shelf{Wish: *WishOf(metric)}.args()
		known := []string{}
		for key, m := range before {
			if key.metric == name {
				known = append(known, key.project+" "+m.modelID)
			}
		}
		args["known"] = known
		var project, id string
		var body []byte
		// A metric without a scope takes the conversations' model before the turns'.
		err := db.Each(ctx, l.pool, `
			SELECT project, id, (SELECT body FROM evaluator.models WHERE (project, id) = (m.project, m.id) AND project || ' ' || id <> ALL(@known))
			FROM (SELECT DISTINCT ON (project) project, id FROM eval.models WHERE in_use AND `+ofSource+` ORDER BY project, scope) m`,
			[]any{args}, []any{&project, &id, &body}, func() error {
				key := use{project, name}
				if after[key] = before[key]; body != nil {
					after[key] = loaded{id, l.load(metric, project, body)}
				}
				return nil
			})
		if err != nil {
			return db.Wrap("read the models in use", err)
		}
	}
	l.current.Store(&after)
	return nil
}

// load leaves the metric without a model if this release cannot use it, so that it skips.
func (l *Library) load(metric metrics.Metric, project string, body []byte) metrics.Metric {
	m, err := model.Decode(bytes.NewReader(body))
	if err == nil {
		var with metrics.Metric
		if with, err = metric.(learned).With(m); err == nil {
			return with
		}
	}
	l.logger.Error("could not load a model", "project", project, "metric", metric.Info().Name, "error", err)
	return metric
}
