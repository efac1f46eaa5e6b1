package export

import (
	"encoding/hex"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// Evaluation is a stored evaluation, with the provider's id of the evaluated reply if that is known.
type Evaluation struct {
	record.Evaluation
	ResponseID string
}

// Evaluated returns the root of the turn that owns the results: the only one, or a batch's last.
func (e *Evaluation) Evaluated() conversation.SpanRef { return e.Links[len(e.Links)-1] }

// Spans returns a span for each evaluation, with an event for each of its results.
// If parented, each is a child of the evaluated span.
func Spans(evaluations []Evaluation, parented bool) ptrace.Traces {
	traces := ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "collector-evaluator")
	scope := resource.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(telemetry.OwnScope)
	for i := range evaluations {
		span := scope.Spans().AppendEmpty()
		fillSpan(span, &evaluations[i])
		if parented {
			evaluated := span.Links().At(span.Links().Len() - 1)
			span.SetTraceID(evaluated.TraceID())
			span.SetParentSpanID(evaluated.SpanID())
		}
	}
	return traces
}

func fillSpan(span ptrace.Span, e *Evaluation) {
	const sampled = 1
	span.SetName("evaluate " + e.Metric)
	span.SetKind(ptrace.SpanKindInternal)
	span.SetFlags(sampled)
	setIDs(span, e.Span)
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(e.StartedAt))
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(e.EndedAt))
	for _, source := range e.Links {
		setIDs(span.Links().AppendEmpty(), source)
	}

	attributes := span.Attributes()
	// This also marks the span as an evaluation if a relay drops its scope.
	attributes.PutStr("gen_ai.evaluation.name", e.Metric)
	putText(attributes, "gen_ai.conversation.id", e.Origin.ConversationID)
	attributes.PutStr("evaluator.project", e.Project)
	attributes.PutStr("evaluator.scope", string(e.Scope))
	attributes.PutStr("evaluator.metric.version", e.Version)
	attributes.PutStr("evaluator.turn.id", e.Origin.TurnID)
	attributes.PutInt("evaluator.revision", int64(e.Subject.Revision))
	putText(attributes, "evaluator.batch.id", e.Origin.BatchID)
	putText(attributes, "evaluator.app", e.Origin.App)
	putText(attributes, "evaluator.app.version", e.Origin.AppVersion)

	for i := range e.Results {
		result := &e.Results[i]
		event := span.Events().AppendEmpty()
		event.SetName("gen_ai.evaluation.result")
		event.SetTimestamp(span.EndTimestamp())
		fillResult(event.Attributes(), e.ScoreID(result.Name), result)
		putText(event.Attributes(), "gen_ai.response.id", e.ResponseID)
		if result.Status == conversation.StatusError {
			span.Status().SetCode(ptrace.StatusCodeError)
		}
	}
}

func fillResult(attributes pcommon.Map, scoreID string, r *conversation.Result) {
	attributes.PutStr("gen_ai.evaluation.name", r.Name)
	if r.Score != nil {
		attributes.PutDouble("gen_ai.evaluation.score.value", *r.Score)
	}
	if r.Category != "" {
		attributes.PutStr("gen_ai.evaluation.score.label", r.Category)
	} else if r.Passed != nil {
		attributes.PutStr("gen_ai.evaluation.score.label", map[bool]string{true: "pass", false: "fail"}[*r.Passed])
	}
	putText(attributes, "gen_ai.evaluation.explanation", r.Reason)
	if r.Status == conversation.StatusError {
		attributes.PutStr("error.type", "evaluation_failed")
	}
	attributes.PutStr("evaluator.score.id", scoreID)
	attributes.PutStr("evaluator.score.status", string(r.Status))
	putText(attributes, "evaluator.judge.model", r.JudgeModel)
}

func putText(attributes pcommon.Map, key, value string) {
	if value != "" {
		attributes.PutStr(key, value)
	}
}

// identified is a span or a link.
type identified interface {
	SetTraceID(pcommon.TraceID)
	SetSpanID(pcommon.SpanID)
}

func setIDs(to identified, ref conversation.SpanRef) {
	ids, _ := hex.DecodeString(ref.TraceID + ref.SpanID) // they were stored as bytes
	to.SetTraceID(pcommon.TraceID(ids[:16]))
	to.SetSpanID(pcommon.SpanID(ids[16:]))
}
