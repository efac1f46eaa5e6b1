package grouping_test

import (
	"fmt"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

func TestEnds(t *testing.T) {
	withEvent := func(s fakeSpan, name string, attributes attrs) fakeSpan {
		s.events = []fakeEvent{{name: name, attrs: attributes}}
		return s
	}
	withLog := func(name string, attributes attrs) fakeSpan {
		s := spanAt(1)
		s.logs = []fakeEvent{{name: name, attrs: attributes}}
		return s
	}
	signal := spanAt(1).at(1, 9).with("conversation_id", "c")
	turn := plainRoot(2, "Hi", "Hello.")
	evaluation := signal.with("conversation_end", "ok")
	evaluation.scope = telemetry.OwnScope
	for name, test := range map[string]struct {
		spans []fakeSpan
		want  string
		turns int
	}{
		"ok":    {[]fakeSpan{signal.with("conversation_end", "ok")}, "c", 0},
		"true":  {[]fakeSpan{signal.with("conversation_end", true)}, "c", 0},
		"false": {[]fakeSpan{signal.with("conversation_end", false)}, "", 0},
		"error with everything": {
			[]fakeSpan{signal.with("conversation_end", "error", "conversation_turn_count", "3", "conversation_batch_id", "b", "conversation_goal", "g")},
			"c batch=b goal=g failed turns=3", 0,
		},
		"a count that is none":      {[]fakeSpan{signal.with("conversation_end", "ok", "conversation_turn_count", -1)}, "c", 0},
		"without an id":             {[]fakeSpan{spanAt(1).with("conversation_end", "ok")}, "", 0},
		"on an evaluation":          {[]fakeSpan{evaluation}, "", 0},
		"on the last turn":          {childrenOf(turn.with("conversation_end", "ok"), spanAt(3).with("session.id", "c")), "c", 1},
		"on the parent of turns":    {childrenOf(signal.with("conversation_end", "ok"), turn, plainRoot(3, "More", "Yes.")), "c", 2},
		"on a marked parent":        {childrenOf(agentSpan(1).with("conversation_id", "c", "conversation_end", "ok"), turn, plainRoot(3, "More", "Yes.")), "c", 2},
		"with the id on the turns":  {childrenOf(spanAt(1).at(1, 9).with("conversation_end", "ok"), turn.with("session.id", "c")), "c", 1},
		"a span event":              {[]fakeSpan{withEvent(spanAt(1), "session.end", attrs{"session.id": "c"})}, "c", 0},
		"a span event without id":   {[]fakeSpan{withEvent(signal, "session.end", nil)}, "c", 0},
		"a session known otherwise": {[]fakeSpan{withEvent(signal.with("session.id", "s"), "session.end", attrs{"session.id": "s"})}, "c", 0},
		"a log record":              {[]fakeSpan{withLog("session.end", attrs{"session.id": 42})}, "42", 0},
		"the next session starts":   {[]fakeSpan{withLog("session.start", attrs{"session.id": "new", "session.previous_id": "old"})}, "old", 0},
		"a first session starts":    {[]fakeSpan{withLog("session.start", attrs{"session.id": "new"})}, "", 0},
	} {
		found := grouping.Turns(fakeTraces(test.spans...), spanOptions)
		var got string
		for _, end := range found.Ends {
			got += end.ConversationID
			if end.BatchID != "" || end.Goal != "" {
				got += fmt.Sprintf(" batch=%s goal=%s", end.BatchID, end.Goal)
			}
			if end.Failed {
				got += " failed"
			}
			if end.TurnCount != nil {
				got += fmt.Sprint(" turns=", *end.TurnCount)
			}
		}
		if got != test.want || len(found.Turns) != test.turns {
			t.Errorf("%s: got %q and %d turns, want %q and %d", name, got, len(found.Turns), test.want, test.turns)
		}
	}
}

func TestEndTimes(t *testing.T) {
	log := fakeEvent{name: "session.end", attrs: attrs{"session.id": "c"}}.record()
	log.SetObservedTimestamp(timestampAt(20))
	traces := append(fakeTraces(spanAt(1).at(1, 9).with("conversation_id", "c", "conversation_end", "ok")), telemetry.Trace{ID: pcommon.TraceID{9}, Logs: []telemetry.Log{log}})
	ends := grouping.Turns(traces, spanOptions).Ends
	if len(ends) != 2 || !ends[0].At.Equal(timestampAt(9).AsTime()) || !ends[1].At.Equal(timestampAt(20).AsTime()) {
		t.Errorf("got %+v, want the span's end and the record's observed time", ends)
	}
	if got := grouping.LogConversationID(log); got != "c" {
		t.Errorf("the record's id is %q", got)
	}
}

func TestWantsLog(t *testing.T) {
	for name, want := range map[string]bool{
		"gen_ai.user.message": true, "gen_ai.client.inference.operation.details": true, "session.end": true,
		"gen_ai.evaluation.result": false, "session.start": false, "http.request": false, "": false,
	} {
		log := fakeEvent{attrs: attrs{"event.name": name}}.record()
		log.SetTraceID(pcommon.TraceID{1})
		log.SetSpanID(spanIDOf(1))
		if got := grouping.WantsLog(log); got != want {
			t.Errorf("WantsLog(%q) = %v", name, got)
		}
	}
}
