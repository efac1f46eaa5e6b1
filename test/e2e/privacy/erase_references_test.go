package privacy

import (
	"net/http"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func recordOf(turn apptest.Span) string { return turn.TraceID().String() }

func recorded(turn apptest.Span) apptest.Span {
	return turn.With("ai.observability.record_id", recordOf(turn))
}

// evaluationOf returns a trace such as TruLens makes of a record.
func evaluationOf(turn apptest.Span, metric, quote string) []apptest.Span {
	root := apptest.Span{Trace: turn.Trace + metric, Name: "eval_root", Start: turn.Start, Attributes: map[string]any{
		"ai.observability.span_type": "eval_root", "ai.observability.record_id": recordOf(turn), "ai.observability.eval.target_record_id": recordOf(turn),
	}}
	return []apptest.Span{root, {Trace: root.Trace, Name: "judge", Parent: root.Name, Start: root.Start, Attributes: map[string]any{"prompt": quote}}}
}

func sendChanged(t *testing.T, s *apptest.Server, span apptest.Span, change func(ptrace.Span)) {
	t.Helper()
	traces := apptest.Traces(span)
	change(traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0))
	if status, body := s.Export(traces); status != http.StatusOK {
		t.Fatal(status, body)
	}
}

func linkTo(target apptest.Span) func(ptrace.Span) {
	return func(span ptrace.Span) {
		link := span.Links().AppendEmpty()
		link.SetTraceID(target.TraceID())
		link.SetSpanID(target.SpanID())
	}
}

func TestEraseTakesTheTracesThatReferToATurn(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{})
	const response = "chatcmpl-0123456789abcdef"
	turn, kept := recorded(privateTurn("c", 1)), recorded(apptest.Turn("kept", 2))
	aside := func(name string) apptest.Span { return apptest.Span{Trace: name, Name: name}.With("text", private) }
	s.Send(append(evaluationOf(turn, "relevance", private), turn, turn.Tool("call").With("gen_ai.response.id", response))...)
	sendChanged(t, s, aside("title"), linkTo(turn))
	sendChanged(t, s, aside("title's review"), linkTo(aside("title")))
	sendChanged(t, s, aside("rating"), func(span ptrace.Span) {
		event := span.Events().AppendEmpty()
		event.SetName("gen_ai.evaluation.result")
		event.Attributes().PutStr("gen_ai.response.id", response)
	})
	// The conversation that took over links to the erased one, and keeps all that is its own.
	kept.Parent = "request"
	sendChanged(t, s, apptest.Span{Trace: kept.Trace, Name: "request", Start: kept.Start}, linkTo(turn))
	s.Send(append(evaluationOf(kept, "relevance", "fine"), kept)...)
	s.AwaitGrouped()

	s.CallAPI(http.MethodDelete, "/conversations/c", "").Has("spans", "7")
	inNoTable(t, s, private)

	// An evaluation may come after the erasure, or before a turn that does.
	next := recorded(privateTurn("c", 3))
	s.Send(append(evaluationOf(turn, "late", private), evaluationOf(next, "early", private)...)...)
	s.AwaitGrouped()
	s.Send(next)
	s.AwaitGrouped()
	inNoTable(t, s, private)
	s.Expect(`SELECT name FROM eval.spans ORDER BY 1`, "eval_root", "judge", "request", "turn")
}

func TestEraseTakesTheEvaluationsOfAFrozenTurn(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: "retention: {spans: 1h}"})
	turn := recorded(privateTurn("", 1)).With("user.id", "ann")
	s.Send(turn)
	age(s)
	s.Await(`SELECT count(*) FROM eval.spans`, "0")
	s.Send(evaluationOf(turn, "relevance", private)...)
	s.AwaitGrouped()
	if out := s.Run("erase", "--user=ann"); out.Status != 0 {
		t.Fatalf("%+v", out)
	}
	inNoTable(t, s, private)
}
