package metrics

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/judgetest"
)

// overCatalogue runs a test for every entry, with the least that it must be given.
func overCatalogue(t *testing.T, test func(t *testing.T, e Entry, s spec)) {
	for _, e := range Catalogue() {
		t.Run(e.Type+"/"+e.Mode, func(t *testing.T) {
			t.Parallel()
			test(t, e, minimalSpec(t, e))
		})
	}
}

func minimalSpec(t testing.TB, e Entry) spec {
	s := spec{"type": e.Type, "mode": e.Mode}
	switch e.Type {
	case "topic_adherence":
		s["topics"] = []any{"orders"}
	case "g_eval":
		s["criteria"] = "The reply is polite."
	}
	return s
}

func with(s spec, more spec) spec {
	s = maps.Clone(s)
	maps.Copy(s, more)
	return s
}

// shopChat has everything that any metric needs.
func shopChat() conversation.Batch {
	const role = "You help with orders."
	return conversation.Batch{Goal: "Find the delivery date of the order", Turns: []conversation.Turn{
		{
			Root:  conversation.SpanRef{TraceID: "t1", SpanID: "s1"},
			Input: "My order number is 4417.", Output: "Order 4417 has shipped.", SystemPrompt: role,
			Context:   []string{"Order 4417 shipped on Monday."},
			ToolCalls: []conversation.ToolCall{{Name: "lookup", Arguments: json.RawMessage(`{"id":4417}`), Result: json.RawMessage(`"in transit"`)}},
		},
		{
			Root:  conversation.SpanRef{TraceID: "t2", SpanID: "s2"},
			Input: "When will it arrive?", Output: "The delivery date is Friday.", SystemPrompt: role,
		},
	}}
}

// fitted cuts a batch to its first turn for a metric of turn scope.
func fitted(m Metric, b conversation.Batch) conversation.Batch {
	if m.Info().Scope == conversation.ScopeTurn {
		b.Turns = b.Turns[:min(1, len(b.Turns))]
	}
	return b
}

func TestEveryMetricScoresAnOrdinaryChat(t *testing.T) {
	overCatalogue(t, func(t *testing.T, e Entry, s spec) {
		env, server := fakeJudge(t, judgetest.Agreeable)
		m := mustBuild(t, with(s, spec{"name": "mine"}), env)
		b := fitted(m, shopChat())
		r := onlyResult(t, m, b)
		if r.Status != conversation.StatusOK || r.Name != "mine" {
			t.Fatalf("got %+v", r)
		}
		if info := m.Info(); info.Scope != e.Scope || info.Direction != e.Direction || (info.Threshold != nil) != (r.Passed != nil) {
			t.Errorf("info %+v and result %+v disagree with the catalogue's %+v", info, r, e)
		}
		if judged := e.Mode == modeLLM; judged != (m.Info().Judge == "default") || judged != (len(server.Calls()) > 0) || judged != (r.JudgeUsage.InputTokens > 0) {
			t.Errorf("mode %q made %d calls, with usage %+v", e.Mode, len(server.Calls()), r.JudgeUsage)
		}
		if _, err := json.Marshal(r); err != nil {
			t.Error(err)
		}
		verdicts, _ := r.Details["verdicts"].([]Verdict)
		if e.Mode == modeLLM && len(verdicts) == 0 {
			t.Error("no verdicts")
		}
		for _, v := range verdicts {
			if root := b.Turns[v.Turn-1].Root; v.TraceID != root.TraceID || v.SpanID != root.SpanID || (v.Quote != "") != (v.QuoteFound != nil) {
				t.Errorf("verdict %+v is not tied to its turn", v)
			}
		}
	})
}
