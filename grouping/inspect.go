package grouping

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/evidence"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/storable"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// Inspection tells an operator what a trace held and what became of it.
type Inspection struct {
	TraceID pcommon.TraceID
	// Spans are in order of time.
	Spans []SpanFacts
	// NoTurn says why the trace is part of no turn. It is empty if it is part of
	// one, and otherwise one of a few fixed sentences, so it can be counted.
	NoTurn string
	// LacksInput, LacksOutput and LacksID say what the trace's turns lack or leave
	// in doubt. A trace in which nothing was recognised lacks all three.
	LacksInput, LacksOutput, LacksID bool
	// Candidates are the values that might supply it, from the outermost span inwards.
	Candidates []evidence.Candidate
}

// SpanFacts is what could be read from one span.
type SpanFacts struct {
	SpanID        pcommon.SpanID
	Name, Service string
	// Producer names the span's dialect. It is empty for a span that says
	// nothing about a chat, such as an HTTP request, and "inferred" for one that
	// was read by its evidence.
	Producer string
	// Library is the span's instrumentation scope, if that is not the producer's
	// own: the producer's settings then mean nothing to it.
	Library string
	// HasID says whether the span, a span above it or its resource bears a
	// conversation id, or its turn has one.
	HasID bool
	// NeedsContent is set on model calls and roots, and HasContent on any span
	// that holds an input, an output or messages.
	NeedsContent, HasContent bool
}

// Why a trace gives no turn.
const (
	noSpans        = "only log records have arrived, without their spans"
	onlyEvaluation = "it is an evaluation, and those are never scored"
	onlyEnd        = "it only signals the end of a conversation"
	onlyAside      = "its model call writes a title, a search query, a summary or a routing label, not a reply"
	onlyEcho       = "it records a model call that another trace records too"
	onlySteps      = "it has tool or retrieval spans, but no root or model call has arrived"
	onlyVacant     = "its root has no input, no conversation id and no model call"
	nothingKnown   = "no span holds messages, or says that it is a model call or an agent"
)

// Inspect explains what Turns makes of the same traces, in the order given.
func Inspect(traces []telemetry.Trace, o Options) []Inspection {
	trees := make([]*tree, len(traces))
	var drafts []*draft
	for i, trace := range traces {
		trees[i] = newTree(trace, o)
		drafts = append(drafts, trees[i].drafts(o.Keys)...)
	}
	join(drafts)
	turnOf := map[*node]*draft{}
	turnsIn, echoes := map[pcommon.TraceID][]Turn{}, map[pcommon.TraceID]bool{}
	for _, d := range drafts {
		if id := d.root.TraceID(); d.isTurn() {
			turnsIn[id] = append(turnsIn[id], d.assemble(o))
			for _, n := range d.members() {
				turnOf[n] = d
			}
		} else if d.echoes {
			echoes[id] = true
		}
	}

	inspections := make([]Inspection, len(traces))
	for i, t := range trees {
		inspections[i].TraceID = traces[i].ID
		for _, n := range slices.SortedFunc(slices.Values(slices.Concat(t.nodes, t.evaluations, t.beyond)), compareNodes) {
			inspections[i].Spans = append(inspections[i].Spans, n.describe(turnOf[n], o.Keys))
		}
		if !slices.ContainsFunc(t.nodes, func(n *node) bool { return turnOf[n] != nil }) {
			if inspections[i].NoTurn = onlyEcho; !echoes[traces[i].ID] {
				inspections[i].NoTurn = t.whyNoTurn(traces[i], o.Keys)
			}
		}
		inspections[i].noteLacks(t, turnsIn[traces[i].ID])
	}
	return inspections
}

func (in *Inspection) noteLacks(t *tree, turns []Turn) {
	if in.NoTurn == nothingKnown || in.NoTurn == onlyVacant {
		in.LacksInput, in.LacksOutput, in.LacksID = true, true, !slices.ContainsFunc(in.Spans, func(s SpanFacts) bool { return s.HasID })
	}
	for _, turn := range turns {
		if turn.Error == "" && !slices.Contains(turn.Flags, conversation.FlagTruncated) {
			in.LacksInput = in.LacksInput || turn.Input == "" || slices.Contains(turn.Flags, conversation.FlagGuessed)
			in.LacksOutput = in.LacksOutput || turn.Output == "" || slices.Contains(turn.Flags, conversation.FlagGuessedReply)
		}
		in.LacksID = in.LacksID || turn.ConversationID == ""
	}
	if !in.LacksInput && !in.LacksOutput && !in.LacksID {
		return
	}
	const mostSpans = 32
	for _, n := range t.nodes[:min(len(t.nodes), mostSpans)] {
		if n.tool == nil && n.kind <= step.Model {
			in.Candidates = append(in.Candidates, evidence.Candidates(n.Span)...)
		}
	}
}

func (n *node) describe(turn *draft, keys Keys) SpanFacts {
	var repair storable.Repairer
	l := n.facts.fill(n.own).fill(keys.factsOf(n.Resource.Attributes()))
	facts := SpanFacts{
		SpanID: n.SpanID(), Name: repair.Text(n.Name()), Service: repair.ID(l.values[factApp]),
		HasID:        l.conversation() != "" || turn != nil && turn.facts.conversation() != "",
		NeedsContent: n.kind == step.Model || n.kind == step.Root,
		HasContent:   !n.read().Empty() || n.At(keys.Input...).Exists() || n.At(keys.Output...).Exists(),
	}
	isOwn := func(part string) bool { return strings.Contains(n.Scope.Name(), part) }
	switch {
	case n.dialect != nil:
		if facts.Producer = n.dialect.Name; len(n.dialect.Scopes) > 0 && !slices.ContainsFunc(n.dialect.Scopes, isOwn) {
			facts.Library = repair.ID(n.Scope.Name())
		}
	case n.inferred && n.kind > step.Plain && n.kind < step.Evaluation:
		facts.Producer, facts.Library = "inferred", repair.ID(n.Scope.Name())
	}
	return facts
}

func (t *tree) whyNoTurn(trace telemetry.Trace, keys Keys) string {
	has := func(kinds ...step.Kind) bool {
		return slices.ContainsFunc(t.nodes, func(n *node) bool { return slices.Contains(kinds, n.kind) })
	}
	units, _ := t.units(keys)
	switch {
	case len(units) > 0:
		return onlyAside
	case len(t.evaluations) > 0, has(step.Model):
		return onlyEvaluation
	case len(t.ends(trace, keys)) > 0:
		return onlyEnd
	case len(t.nodes) == 0:
		return noSpans
	case has(step.Root):
		return onlyVacant
	case has(step.Tool, step.Retriever):
		return onlySteps
	}
	return nothingKnown
}

// Advice returns one sentence on how to make a producer send message content
// and one on how to make it send a conversation id. For an unknown producer it
// describes the plain attributes.
func Advice(producer string) (content, id string) {
	d := dialects[len(dialects)-1]
	if i := slices.IndexFunc(dialects, func(d *step.Dialect) bool { return d.Name == producer }); i >= 0 {
		d = dialects[i]
	}
	return d.ContentAdvice, d.IDAdvice
}
