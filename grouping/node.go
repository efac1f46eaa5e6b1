package grouping

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/dialect"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/telemetry"
)

var dialects = dialect.All()

// A node is a span in its place in the trace.
type node struct {
	step.Span
	dialect *step.Dialect // nil for a span of no known producer
	kind    step.Kind
	own     labels
	// labels are own, with what the spans above add.
	labels labels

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
	n := node{Span: span, kind: step.Plain, own: keys.labelsOf(span.Attributes())}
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
	if n.kind <= step.Function && (span.Has(keys.Input...) || span.Has(keys.Output...)) {
		n.kind = step.Root
	}
	return n
}

// read returns the span's content. A span may be written in several dialects at
// once, so the later ones are asked for what the first lacks.
func (n *node) read() *step.Content {
	if n.content != nil {
		return n.content
	}
	c := new(step.Content)
	if n.content = c; n.dialect == nil {
		return c
	}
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
	return c
}

// failure returns why the span failed, or "".
func (n *node) failure() string {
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
	for _, stackTrace := range []string{"\n    at ", "Traceback (most recent call last)"} {
		if before, _, _ := strings.Cut(text, stackTrace); strings.TrimSpace(before) != "" {
			text = strings.TrimSpace(before)
		}
	}
	return text
}

// usage returns the tokens and cost that the span or its echoes report.
func (n *node) usage() conversation.Usage {
	if n.dialect != nil && n.dialect.Usage != nil {
		if usage := n.dialect.Usage(n.Span); usage != (conversation.Usage{}) {
			return usage
		}
	}
	for _, d := range dialects {
		if d.Usage != nil && !d.UsageOnAnySpan {
			if usage := d.Usage(n.Span); usage != (conversation.Usage{}) {
				return usage
			}
		}
	}
	return n.echoUsage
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

func (n *node) servesRequest() bool {
	return n.Kind() == ptrace.SpanKindServer || n.Kind() == ptrace.SpanKindConsumer
}

// inOneShot says whether all that happens around n answers one message.
func (n *node) inOneShot() bool { return n.request != nil && n.request.oneShot }

// compareNodes orders spans by time. JavaScript's clock has only milliseconds,
// so ties are common.
func compareNodes(a, b *node) int {
	if c := cmp.Or(cmp.Compare(a.StartTimestamp(), b.StartTimestamp()), cmp.Compare(a.EndTimestamp(), b.EndTimestamp())); c != 0 {
		return c
	}
	aTrace, bTrace, aSpan, bSpan := a.TraceID(), b.TraceID(), a.SpanID(), b.SpanID()
	return cmp.Or(slices.Compare(aTrace[:], bTrace[:]), slices.Compare(aSpan[:], bSpan[:]))
}
