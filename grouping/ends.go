package grouping

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/evidence"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/storable"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// The events of the OpenTelemetry session conventions.
const (
	sessionStart = "session.start"
	sessionEnd   = "session.end"
)

// WantsLog says whether a log record can matter to a turn or a batch.
func WantsLog(log telemetry.Log) bool {
	switch name := step.EventName(log); {
	case log.Scope.Name() == telemetry.OwnScope, strings.HasPrefix(name, "gen_ai.evaluation."):
		return false
	case strings.HasPrefix(name, "gen_ai."):
		return !log.TraceID().IsEmpty() && !log.SpanID().IsEmpty()
	case name == sessionEnd, name == sessionStart:
		return name == sessionEnd || step.Lookup(log.Attributes(), "session.previous_id").Exists()
	}
	return !log.TraceID().IsEmpty() && !log.SpanID().IsEmpty() && evidence.HoldsMessages(log)
}

// ends returns the end signals in a trace. Its drafts must have been made.
func (t *tree) ends(trace telemetry.Trace, keys Keys) []End {
	var ends []End
	add := func(end End, l facts) {
		var repair storable.Repairer
		end.ConversationID, end.BatchID, end.Goal = repair.ID(l.conversation()), repair.ID(l.values[factBatch]), repair.Text(l.values[factGoal])
		if end.ConversationID != "" {
			ends = append(ends, end)
		}
	}
	var below map[*node]facts
	labelsAt := func(n *node) facts {
		if n.draft != nil {
			// The turn's id is the conversation's, whatever this span calls it.
			l := n.facts.fill(n.draft.facts)
			l.values[factConversation] = n.draft.facts.conversation()
			return l
		}
		l := n.facts.fill(keys.factsOf(n.Resource.Attributes()))
		if len(n.subtree) > 1 && l.trust < trustOwn {
			if below == nil {
				below = t.factsBelow()
			}
			l = l.fill(below[n])
		}
		return l
	}

	for _, n := range slices.Concat(t.nodes, t.beyond) {
		if n.kind == step.Evaluation {
			continue
		}
		if n.subtree == nil {
			n.facts = n.own
		}
		if failed, ok := endOutcome(n); ok {
			end := End{Source: n.ref(), At: n.end(), ArrivedAt: n.ReceivedAt, Failed: failed}
			if count, ok := step.Count(n.Get(keyTurnCount)); ok && count <= math.MaxInt32 {
				end.TurnCount = new(int(count))
			}
			add(end, labelsAt(n))
		}
		for _, event := range n.Events().All() {
			if name := event.Name(); name == sessionEnd || name == sessionStart {
				end := End{Source: n.ref(), At: cmp.Or(event.Timestamp(), n.EndTimestamp()).AsTime(), ArrivedAt: n.ReceivedAt}
				add(end, keys.endedSession(name, event.Attributes(), labelsAt(n), n.Get("session.id").Scalar()))
			}
		}
	}
	for _, log := range trace.Logs {
		if name := step.EventName(log); name == sessionEnd || name == sessionStart {
			source := conversation.SpanRef{TraceID: trace.ID.String(), SpanID: log.SpanID().String()}
			end := End{Source: source, At: cmp.Or(log.Timestamp(), log.ObservedTimestamp()).AsTime(), ArrivedAt: log.ReceivedAt}
			if log.Timestamp() == 0 && log.ObservedTimestamp() == 0 {
				end.At = log.ReceivedAt
			}
			around := keys.factsOf(log.Resource.Attributes())
			add(end, keys.endedSession(name, log.Attributes(), around, step.Lookup(log.Resource.Attributes(), "session.id").Scalar()))
		}
	}
	return ends
}

func endOutcome(n *node) (failed, ok bool) {
	switch strings.ToLower(strings.Trim(n.Get(keyEnd).Text, `" `)) {
	case "ok", "true":
		return false, true
	case "error":
		return true, true
	}
	return false, false
}

// endedSession returns the facts of what a session event ends. Around are the
// facts where it occurred, in the session aroundSession.
func (k Keys) endedSession(name string, attributes pcommon.Map, around facts, aroundSession string) facts {
	if name == sessionStart {
		previous := factText(step.Lookup(attributes, "session.previous_id"), attributes)
		if previous == step.Lookup(attributes, "session.id").Scalar() {
			return facts{}
		}
		return facts{values: [factCount]string{factConversation: previous}}
	}
	own := k.factsOf(attributes)
	if id := own.conversation(); id != "" && id != around.conversation() && id != aroundSession {
		return own
	}
	return own.under(around)
}

// factsBelow returns for each span the conversation of the first turn below it.
func (t *tree) factsBelow() map[*node]facts {
	below := map[*node]facts{}
	for _, n := range slices.Backward(t.nodes) {
		l := below[n]
		if n.draft != nil {
			l = facts{trust: n.draft.facts.trust}
			l.values[factConversation], l.values[factBatch] = n.draft.facts.conversation(), n.draft.facts.values[factBatch]
			below[n] = l
		}
		if l.conversation() != "" {
			below[n.parent] = l
		}
	}
	return below
}
