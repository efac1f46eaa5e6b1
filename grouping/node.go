package grouping

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/dialect"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/evidence"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

var dialects = dialect.All()

// A node is a span in its place in the trace.
type node struct {
	step.Span
	dialect *step.Dialect // nil for a span of no known producer
	kind    step.Kind
	// inferred means that the kind comes from evidence and not from a dialect.
	// The other two say so of a root's input and output.
	inferred, inferredInput, inferredOutput bool
	// inferredResult is a tool span's result, if only evidence shows it.
	inferredResult literal.Value
	clues          *evidence.Span
	own            facts
	// facts are own, with what the spans above add.
	facts facts

	parent *node
	// subtree is the node and all below it, parents first.
	subtree []*node
	depth   int
	// request is the span above, or this one, that serves the user's request.
	request *node
	// tool is the nearest tool span above.
	tool *node
	// orphan means that the chain of parents ends at a local one that is absent.
	orphan bool
	// inCycle marks the span at which a cycle of parents was broken.
	inCycle bool
	// echoes are further records of this model call, by other instrumentation.
	echoes    []*node
	echoUsage conversation.Usage
	// oneShot marks a request that carries one message, unlike a socket.
	oneShot bool

	content *step.Content
	call    *call
	// draft is the turn that the span belongs to.
	draft *draft
}

func newNode(span step.Span, keys Keys) node {
	n := node{Span: span, kind: step.Plain, own: keys.spanFacts(span.Attributes())}
	n.oneShot = n.servesRequest() && (span.Str("http.request.method", "http.method") == "POST" || strings.HasPrefix(span.Name(), "POST "))
	if span.Scope.Name() == telemetry.OwnScope || telemetry.IsOwnTrace(span.TraceID()) {
		n.kind = step.Evaluation
		return n
	}
	for _, d := range dialects {
		if kind := d.Kind(span); kind != step.Unknown {
			n.dialect, n.kind = d, kind
			break
		}
	}
	switch {
	case n.dialect == nil, n.kind == step.Unclear:
		n.infer()
	case n.dialect.Name == step.PlainName && n.evidence().Stated >= step.Model:
		n.dialect = nil // input.value is on the steps of OpenInference's imitators too
		n.infer()
	}
	if (n.kind <= step.Function || n.inferred && n.evidence().Stated < step.Model) && (span.At(keys.Input...).Exists() || span.At(keys.Output...).Exists()) {
		n.kind, n.inferred = step.Root, false
	}
	return n
}

// read returns the span's content.
func (n *node) read() *step.Content {
	if n.content == nil {
		n.content = new(step.Content)
		if n.dialect != nil && (!n.inferred || n.kind == step.Model) {
			n.readDialects(n.content)
		}
		n.fillFromEvidence(n.content)
		if n.kind == step.Model {
			n.content.Response = n.content.Response.WithFinalReply()
		}
	}
	return n.content
}

// readDialects allows for a span that is written in several dialects at once: the
// later ones are asked for what the first lacks.
func (n *node) readDialects(c *step.Content) {
	*c = n.dialect.Read(n.Span, n.kind)
	for _, d := range dialects[slices.Index(dialects, n.dialect)+1:] {
		hasInput, hasOutput := c.Input.Exists() || !c.Request.Empty(), c.Output.Exists() || !c.Response.Empty()
		if hasInput && hasOutput || n.kind > step.Model {
			break
		}
		if d.Kind(n.Span) == step.Unknown {
			continue
		}
		other := d.Read(n.Span, n.kind)
		if !hasInput && (other.Input.Exists() || !other.Request.Empty()) {
			c.Input, c.Request = other.Input, other.Request
		}
		if !hasOutput && (other.Output.Exists() || !other.Response.Empty()) {
			c.Output, c.Response = other.Output, other.Response
		}
	}
}

// failure returns why the span failed, or "". A pause for a person is no failure.
func (n *node) failure() string {
	text := n.errorText()
	if text == "" {
		return ""
	}
	if _, paused := n.pause(); paused {
		return ""
	}
	for _, stackTrace := range []string{"\n    at ", "Traceback (most recent call last)"} {
		if before, _, _ := strings.Cut(text, stackTrace); strings.TrimSpace(before) != "" {
			text = strings.TrimSpace(before)
		}
	}
	return text
}

func (n *node) errorText() string {
	var text string
	if n.dialect != nil && n.dialect.Error != nil {
		text = n.dialect.Error(n.Span)
	}
	if text == "" && n.Status().Code() == ptrace.StatusCodeError {
		text = cmp.Or(n.Status().Message(), n.Exception(), n.Get("error.type").Scalar())
		if status := n.Get("http.response.status_code", "http.status_code").Scalar(); status != "" && (text == "" || text == status) {
			text = "HTTP " + status
		}
		text = cmp.Or(text, "error")
	}
	return text
}

// usage returns the tokens and cost that the span or its echoes report.
func (n *node) usage() conversation.Usage {
	if n.dialect != nil && n.dialect.Usage != nil {
		if usage := n.dialect.Usage(n.Span); usage != (conversation.Usage{}) {
			return filled(usage, n.echoUsage)
		}
	}
	for _, d := range dialects {
		if d.Usage != nil && !d.UsageOnAnySpan {
			if usage := d.Usage(n.Span); usage != (conversation.Usage{}) {
				return filled(usage, n.echoUsage)
			}
		}
	}
	if n.echoUsage == (conversation.Usage{}) && (n.kind == step.Model || n.inferred) {
		return evidence.Usage(n.Span)
	}
	return n.echoUsage
}

// stoppedForTool reads the finish reason, which is there even without content.
func (n *node) stoppedForTool() bool {
	reason := evidence.FinishReason(n.Span)
	return strings.Contains(reason, "tool") || strings.Contains(reason, "function_call")
}

// arrivedAt returns the latest arrival among the span and its log records.
func (n *node) arrivedAt() time.Time {
	at := n.ReceivedAt
	for _, log := range n.Logs {
		if log.ReceivedAt.After(at) {
			at = log.ReceivedAt
		}
	}
	return at
}

func (n *node) ref() conversation.SpanRef {
	return conversation.SpanRef{TraceID: n.TraceID().String(), SpanID: n.SpanID().String()}
}

func (n *node) start() time.Time { return n.StartTimestamp().AsTime() }

// end is never before start.
func (n *node) end() time.Time { return max(n.StartTimestamp(), n.EndTimestamp()).AsTime() }

// startsBefore allows for JavaScript, which rounds a start down to a millisecond,
// so that a span may seem to begin before the one that it follows has ended.
func (n *node) startsBefore(end time.Time) bool {
	start := n.start()
	if start.Nanosecond()%int(time.Millisecond) == 0 {
		start = start.Add(time.Millisecond)
	}
	return start.Before(end)
}

// isMarked says whether the span's producer calls it a root.
func (n *node) isMarked() bool { return n.kind == step.Root && !n.inferred }

func (n *node) servesRequest() bool {
	return n.Kind() == ptrace.SpanKindServer || n.Kind() == ptrace.SpanKindConsumer
}

// inOneShot says whether all that happens around n answers one message.
func (n *node) inOneShot() bool { return n.request != nil && n.request.oneShot }

func compareStarts(a, b *node) int { return cmp.Compare(a.StartTimestamp(), b.StartTimestamp()) }

// compareNodes orders spans by time. JavaScript's clock has only milliseconds,
// so ties are common.
func compareNodes(a, b *node) int {
	if c := cmp.Or(cmp.Compare(a.StartTimestamp(), b.StartTimestamp()), cmp.Compare(a.EndTimestamp(), b.EndTimestamp())); c != 0 {
		return c
	}
	aTrace, bTrace, aSpan, bSpan := a.TraceID(), b.TraceID(), a.SpanID(), b.SpanID()
	return cmp.Or(slices.Compare(aTrace[:], bTrace[:]), slices.Compare(aSpan[:], bSpan[:]))
}
