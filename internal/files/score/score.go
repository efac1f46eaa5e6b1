// Package score runs metrics over the conversations in files, with no database.
//
// One goroutine reads conversations and starts their evaluations, as far as
// each judge's limit allows. The caller's goroutine takes the conversations in
// the order they were read and waits for each, so a file of any length needs
// memory only for the few that are under way.
package score

import (
	"context"
	"encoding/json"
	"iter"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/redact"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

const (
	// readAhead is how many conversations may wait behind a slow one, beside
	// those needed to keep the judges busy.
	readAhead = 64
	// scorerConcurrency is how many calls each http metric makes at once.
	scorerConcurrency = 16

	abortedReason = "the conversation was aborted: its context ended with an error"
)

// Conversation is a transcript, a batch rebuilt from spans, or a turn that has
// no conversation id.
type Conversation struct {
	conversation.Batch
	// Loose marks a turn without a conversation id, which gets no conversation score.
	Loose bool
	// Aborted marks a batch that ended with an error, whose conversation metrics are skipped.
	Aborted bool
	// UserID, Labels and GivenLabels are a transcript's, as written.
	UserID      string
	Labels      map[string]json.RawMessage
	GivenLabels []map[string]json.RawMessage
	// Said has the values of one label, once WithLabel has read them.
	Said []record.Label
}

// Row is one result.
type Row struct {
	conversation.Result
	ConversationID string
	Metric         metrics.Info
	// Turn counts from 1 in its conversation. It is nil for a conversation's
	// result, and for a turn without a conversation.
	Turn *int
}

// Scorer evaluates conversations.
type Scorer struct {
	Metrics []metrics.Metric
	Judges  map[string]*judge.Client
	// Redactor may be nil.
	Redactor *redact.Redactor
	// RetryFor is the longest that one evaluation waits to try again, in all.
	RetryFor time.Duration
	// Waiting is told, from any goroutine, why evaluations have begun to wait.
	Waiting func(cause error)
}

// Narrow keeps the chosen metrics and those that share their calls, so that each is asked as a server would ask it.
func (s *Scorer) Narrow(chosen []metrics.Metric) {
	s.Metrics = slices.DeleteFunc(slices.Clone(s.Metrics), func(m metrics.Metric) bool {
		info := m.Info()
		bundles := s.Judges[info.Judge] != nil && s.Judges[info.Judge].Bundles()
		return !slices.ContainsFunc(chosen, func(other metrics.Metric) bool {
			o := other.Info()
			return o.Name == info.Name || bundles && o.Judge == info.Judge && o.Scope == info.Scope
		})
	})
}

// Each calls emit for each element of conversations, in order: with its rows,
// or with the error that stood in its place. Rows come turn by turn, then the
// conversation's. Each stops at emit's first error or when ctx ends, without
// waiting for a read that is blocked, as one of standard input may be.
func (s *Scorer) Each(ctx context.Context, conversations iter.Seq2[Conversation, error], emit func([]Row, error) error) error {
	return s.EachWith(ctx, conversations, func(_ Conversation, rows []Row, err error) error { return emit(rows, err) })
}

// EachWith is Each that also gives the conversation, redacted as it was scored.
func (s *Scorer) EachWith(ctx context.Context, conversations iter.Seq2[Conversation, error], emit func(Conversation, []Row, error) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	services, slots := s.services()
	underWay := make(chan *work, readAhead+slots)
	go func() {
		defer close(underWay)
		cores := make(semaphore, runtime.GOMAXPROCS(0))
		for c, err := range conversations {
			w := &work{fault: err}
			if err == nil {
				c.Batch = s.Redactor.Batch(c.Batch)
				w.subject = c
				w.plan(c, s.Metrics)
				w.start(ctx, cores, services)
			}
			select {
			case underWay <- w:
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case w, more := <-underWay:
			if more {
				w.running.Wait()
			}
			if !more || ctx.Err() != nil {
				return ctx.Err()
			}
			if err := emit(w.subject, w.rows(), w.fault); err != nil {
				return err
			}
		}
	}
}

// services returns what each remote metric calls, by the metric's name, and
// how many calls they allow at once.
func (s *Scorer) services() (byMetric map[string]*service, slots int) {
	byMetric, byJudge := map[string]*service{}, map[string]*service{}
	open := func(limit int) *service {
		slots += limit
		return &service{slots: make(semaphore, limit), retryFor: s.RetryFor, waiting: s.Waiting}
	}
	for _, metric := range s.Metrics {
		info := metric.Info()
		if client := s.Judges[info.Judge]; client != nil {
			if byJudge[info.Judge] == nil {
				byJudge[info.Judge] = open(client.Concurrency())
				byJudge[info.Judge].bundles = client.Bundles()
			}
			byMetric[info.Name] = byJudge[info.Judge]
		} else if info.Remote {
			byMetric[info.Name] = open(scorerConcurrency)
		}
	}
	return byMetric, slots
}

// work is the evaluations of one conversation.
type work struct {
	subject     Conversation
	fault       error
	evaluations []evaluation
	running     sync.WaitGroup
}

type evaluation struct {
	metric  metrics.Metric
	subject conversation.Batch
	turn    *int
	results []conversation.Result
}

func (w *work) plan(c Conversation, suite []metrics.Metric) {
	add := func(scope conversation.Scope, subject conversation.Batch, turn *int) {
		for _, metric := range suite {
			info := metric.Info()
			if info.Scope != scope {
				continue
			}
			e := evaluation{metric: metric, subject: subject, turn: turn}
			if c.Aborted && scope == conversation.ScopeConversation {
				e.results = []conversation.Result{{Name: info.Name, Status: conversation.StatusSkipped, Reason: abortedReason}}
			}
			w.evaluations = append(w.evaluations, e)
		}
	}
	if c.Loose {
		add(conversation.ScopeTurn, c.Batch, nil)
		return
	}
	for i := range c.Turns {
		alone := c.Batch
		alone.Turns = c.Turns[i : i+1]
		add(conversation.ScopeTurn, alone, new(i+1))
	}
	if len(c.Turns) == 0 {
		// So that an empty transcript is skipped aloud, whichever metrics there are.
		add(conversation.ScopeTurn, c.Batch, nil)
	}
	add(conversation.ScopeConversation, c.Batch, nil)
}

// start returns once every evaluation has its slot. Those that only compute share one.
func (w *work) start(ctx context.Context, cores semaphore, services map[string]*service) {
	var local []*evaluation
	var calls [][]*evaluation
	type bundle struct {
		*service
		scope conversation.Scope
		turn  *int
	}
	bundles := map[bundle]int{}
	for i := range w.evaluations {
		e := &w.evaluations[i]
		remote := services[e.metric.Info().Name]
		key := bundle{remote, e.metric.Info().Scope, e.turn}
		switch place, begun := bundles[key]; {
		case e.results != nil:
		case remote == nil:
			local = append(local, e)
		case remote.bundles && begun:
			calls[place] = append(calls[place], e)
		default:
			bundles[key], calls = len(calls), append(calls, []*evaluation{e})
		}
	}
	for _, call := range calls {
		remote := services[call[0].metric.Info().Name]
		remote.slots.run(ctx, &w.running, func() { remote.evaluate(ctx, call) })
	}
	cores.run(ctx, &w.running, func() {
		for _, e := range local {
			e.results, _ = metrics.Evaluate(ctx, e.metric, e.subject) // only the end of ctx fails these
		}
	})
}

func (w *work) rows() []Row {
	rows := make([]Row, 0, len(w.evaluations))
	for _, e := range w.evaluations {
		for _, result := range e.results {
			if source := sourceOf(e.subject); source != nil {
				details := map[string]any{"source": source}
				maps.Copy(details, result.Details)
				result.Details = details
			}
			rows = append(rows, Row{result, e.subject.ConversationID, e.metric.Info(), e.turn})
		}
	}
	return rows
}

// source ties a result to the spans it came from. A conversation id alone does
// not, since a turn may have none and a conversation several batches.
type source struct {
	BatchID string                 `json:"batch_id,omitempty"`
	Links   []conversation.SpanRef `json:"links"`
}

// sourceOf returns nil for a transcript.
func sourceOf(subject conversation.Batch) *source {
	if len(subject.Turns) == 0 || subject.Turns[0].Root == (conversation.SpanRef{}) {
		return nil
	}
	s := &source{BatchID: subject.ID}
	for i := range subject.Turns {
		s.Links = append(s.Links, subject.Turns[i].Root)
	}
	return s
}

type semaphore chan struct{}

// run waits for a slot and then starts fn in it, unless ctx ends first.
func (s semaphore) run(ctx context.Context, wg *sync.WaitGroup, fn func()) {
	select {
	case s <- struct{}{}:
		wg.Go(func() {
			defer func() { <-s }()
			fn()
		})
	case <-ctx.Done():
	}
}
