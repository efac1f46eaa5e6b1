// Package inspect tells an operator what arrived lately, what became of it, and what to change.
//
// It reads the stored spans again rather than count as they pass, so that
// ingest pays nothing for it and any process can ask.
package inspect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/inspect/inspectdb"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// maxBytes bounds the decoded traces that are held at once.
const maxBytes = 16 << 20

// Query says what to inspect. All its fields but the last are required.
type Query struct {
	Project string
	Within  time.Duration
	// MaxTraces is how many traces are read. More are sampled.
	MaxTraces int
	Grouping  grouping.Options
	// Strangers adds the refused requests that no token ties to a project. They may be any project's.
	Strangers bool
}

// Report is the answer to a Query.
type Report struct {
	Project string `json:"project"`
	// Spans and Traces count what arrived, up to [inspectdb.CountLimit].
	Spans       int        `json:"spans"`
	Traces      int        `json:"traces"`
	LastArrival *time.Time `json:"last_arrival"`

	// Examined is how many traces were read, and Sampled says that there were more. Sources, NoTurn and Fate are about those.
	Sampled  bool     `json:"sampled"`
	Examined int      `json:"examined_traces"`
	Sources  []Source `json:"sources"`
	NoTurn   []NoTurn `json:"traces_without_a_turn"`
	inspectdb.Fate
	SharedIDs []inspectdb.SharedID `json:"shared_ids"`

	// Lag is how long grouping has been overdue, over all projects.
	Lag        time.Duration              `json:"-"`
	LagSeconds float64                    `json:"grouping_lag_seconds"`
	Backlog    []jobs.JobBacklog          `json:"backlog"`
	Incidents  []inspectdb.RecentIncident `json:"incidents"`

	// Suggestions are attributes to name in the config, and Config the block that does.
	Suggestions []Suggestion `json:"suggestions"`
	Config      string       `json:"config"`

	// Advice is what to change, the most pressing first. It is empty if all is well.
	Advice []string `json:"advice"`

	open struct {
		inspectdb.Open
		exportWaits bool
	}
}

// Source counts the spans of one service and producer.
type Source struct {
	Service string `json:"service"`
	// Producer is empty for spans that say nothing about a chat.
	Producer string `json:"producer"`
	// Library is set if the spans follow the producer's conventions but are another's.
	Library string `json:"library,omitempty"`
	Spans   int    `json:"spans"`
	// WithoutID and WithoutContent count only roots and model calls.
	WithoutID      int `json:"without_id"`
	WithoutContent int `json:"without_content"`

	id, content fault
}

// NoTurn counts the traces that gave no turn for one reason.
type NoTurn struct {
	Reason string `json:"reason"`
	Traces int    `json:"traces"`
	// Example is the id of one of them.
	Example string `json:"example_trace_id"`
}

// Run inspects a project. It only reads.
func Run(ctx context.Context, store *storage.Store, q Query) (*Report, error) {
	arrivals, err := store.Arrivals(ctx, q.Project, q.Within, q.MaxTraces)
	if err != nil {
		return nil, err
	}
	r := &Report{Project: q.Project, Spans: arrivals.Spans, Traces: arrivals.Traces, LastArrival: arrivals.Last}
	if err := r.examine(ctx, store, arrivals.Sample, q.Grouping); err != nil {
		return nil, err
	}
	r.Sampled = len(arrivals.Sample) < r.Traces
	var sharedErr, fateErr, backlogErr, incidentsErr error
	r.Fate, fateErr = store.FateOf(ctx, arrivals.Sample)
	r.SharedIDs, sharedErr = inspectdb.On(inner.Of(store)).SharedIDs(ctx, arrivals.Sample)
	r.Backlog, backlogErr = store.JobBacklogs(ctx, q.Project)
	incidentsErr = r.readIncidents(ctx, store, q)
	lag, lagErr := store.Lag(ctx)
	if err := cmp.Or(sharedErr, fateErr, backlogErr, incidentsErr, lagErr); err != nil {
		return nil, err
	}
	for _, overdue := range []*time.Duration{lag.Traces, lag.Timers} {
		if overdue != nil {
			r.Lag = max(r.Lag, *overdue)
		}
	}
	r.LagSeconds, r.Advice = r.Lag.Seconds(), r.advise()
	return r, nil
}

// readIncidents also finds out which of them are still open.
func (r *Report) readIncidents(ctx context.Context, store *storage.Store, q Query) (err error) {
	sql := inspectdb.On(inner.Of(store))
	if r.Incidents, err = sql.IncidentsOf(ctx, q.Project, q.Within, q.Strangers); err != nil || len(r.Incidents) == 0 {
		return err
	}
	for _, i := range r.Incidents {
		if i.Kind == record.ExportDelayed {
			waiting, err := store.Unexported(ctx, i.Last.Add(time.Minute))
			if r.open.exportWaits = r.open.exportWaits || waiting > 0; err != nil {
				return err
			}
		}
	}
	r.open.Open, err = sql.StillOpen(ctx, q.Project)
	return err
}

func (r *Report) examine(ctx context.Context, store *storage.Store, keys []record.TraceKey, o grouping.Options) error {
	t := tally{sources: map[[2]string]Source{}, noTurn: map[string]NoTurn{}, lacking: map[string]*lacking{}}
	var held []telemetry.Trace
	bytes := 0
	err := store.EachTrace(ctx, keys, storage.TraceLimits{Spans: o.MaxSpans, Bytes: maxBytes}, func(stored storage.StoredTrace) error {
		r.Examined++
		if held, bytes = append(held, stored.Trace), bytes+stored.Bytes; bytes > maxBytes {
			t.add(held, o)
			held, bytes = nil, 0
		}
		return nil
	})
	// A trace that cannot be read is among the incidents, which matter all the more then.
	if err != nil && !errors.Is(err, db.ErrBadData) {
		return err
	}
	t.add(held, o)

	r.Sources, r.NoTurn = slices.AppendSeq([]Source{}, maps.Values(t.sources)), slices.AppendSeq([]NoTurn{}, maps.Values(t.noTurn))
	slices.SortFunc(r.Sources, func(a, b Source) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), b.Spans-a.Spans, cmp.Compare(a.Producer, b.Producer))
	})
	slices.SortFunc(r.NoTurn, func(a, b NoTurn) int { return cmp.Or(b.Traces-a.Traces, cmp.Compare(a.Reason, b.Reason)) })
	r.Suggestions = []Suggestion{}
	for _, service := range slices.Sorted(maps.Keys(t.lacking)) {
		r.Suggestions = append(r.Suggestions, t.lacking[service].suggest(service)...)
	}
	r.Config = configFor(o.Keys, r.Suggestions)
	return nil
}

type tally struct {
	sources map[[2]string]Source
	noTurn  map[string]NoTurn
	lacking map[string]*lacking // by service
}

func (t tally) add(traces []telemetry.Trace, o grouping.Options) {
	for i, trace := range grouping.Inspect(traces, o) {
		if reason := trace.NoTurn; reason != "" {
			t.noTurn[reason] = NoTurn{reason, t.noTurn[reason].Traces + 1, trace.TraceID.String()}
		}
		if len(trace.Candidates) > 0 {
			service := trace.Spans[0].Service
			t.lacking[service] = cmp.Or(t.lacking[service], &lacking{paths: map[string]*pathTally{}})
			t.lacking[service].add(trace)
		}
		for _, span := range trace.Spans {
			key := [2]string{span.Service, span.Producer}
			s := t.sources[key]
			s.Service, s.Producer, s.Spans = span.Service, span.Producer, s.Spans+1
			if span.NeedsContent && (!span.HasID || !span.HasContent) {
				s.Library = cmp.Or(s.Library, span.Library)
			}
			if span.NeedsContent && trace.NoTurn == "" {
				arrival := traces[i].Spans[0].ReceivedAt
				s.id.add(span.HasID, arrival)
				s.content.add(span.HasContent, arrival)
				s.WithoutID, s.WithoutContent = len(s.id.without), len(s.content.without)
			}
			t.sources[key] = s
		}
	}
}
