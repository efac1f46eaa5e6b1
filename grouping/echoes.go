package grouping

import (
	"cmp"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/evidence"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
)

// One model call is often recorded more than once: by a framework, the client
// library below it and a gateway. One of those spans stays a model call. The
// others are its echoes, which only supply what it lacks.

func (t *tree) resolveEchoes() {
	t.demoteWrappers()
	t.resolveNested()
	models := slices.DeleteFunc(slices.Clone(t.nodes), func(n *node) bool { return n.kind != step.Model })
	slices.SortStableFunc(models, compareStarts)
	resolveSiblings(models)

	below := map[*node]int{}
	for _, n := range slices.Backward(t.nodes) {
		if n.kind == step.Model {
			below[n]++
		}
		if below[n] > 0 {
			below[n.parent] += below[n]
		}
	}
	for _, n := range models {
		if n.kind == step.Model {
			n.complete(below)
		}
	}
}

// demoteWrappers lets an inferred model call yield to any below it, and sets aside
// the functions that are labelled as model calls but only prepare one.
func (t *tree) demoteWrappers() {
	var aboveModel map[*node]bool
	for _, n := range slices.Backward(t.nodes) {
		if n.kind == step.Model && n.inferred && aboveModel[n] {
			n.kind = step.Function
		} else if n.kind == step.Model && n.returnsRequest() {
			n.kind, n.content = step.Plain, new(step.Content)
		}
		if n.kind == step.Model || aboveModel[n] && n.kind != step.Tool {
			if aboveModel == nil {
				aboveModel = map[*node]bool{}
			}
			aboveModel[n.parent] = true
		}
	}
}

func (n *node) returnsRequest() bool {
	c := n.read()
	_, question, _ := c.Response.Split()
	return question.Role != "" && (c.Request.Empty() || c.Request.Question().Unread) && n.usage() == (conversation.Usage{})
}

// resolveNested decides the model calls that are recorded inside one another.
func (t *tree) resolveNested() {
	enclosing := map[*node]*node{}
	for _, n := range t.nodes {
		if p := n.parent; p != nil && p.kind == step.Model {
			enclosing[n] = p
		} else if outer := enclosing[p]; outer != nil && (p.kind == step.Plain || p.inferred && p.kind <= step.Function) {
			enclosing[n] = outer
		}
	}
	// From the inside out, so that each layer meets only the winners below it.
	for _, n := range slices.Backward(t.nodes) {
		if n.kind != step.Model {
			continue
		}
		winners := []*node{n}
		if n.echoesSayMore() {
			if winners, n.kind, n.echoes = n.echoes, step.Plain, nil; len(winners) == 1 {
				winners[0].echoes = append(winners[0].echoes, n)
			}
		}
		for _, echo := range n.echoes {
			if echo.depth > n.depth && echo.kind == step.Model {
				echo.silence()
				n.echoUsage = n.echoUsage.Plus(echo.usage())
			}
		}
		if outer := enclosing[n]; outer != nil && len(winners) == 1 {
			outer.echoes = append(outer.echoes, winners[0])
		} else if outer != nil {
			outer.kind = step.Plain // it encloses several calls, so it is none itself
		}
	}
}

func (n *node) echoesSayMore() bool {
	answered, withContent := 0, false
	for _, echo := range n.echoes {
		withContent = withContent || !echo.read().Empty()
		if echo.failure() == "" {
			answered++
		}
	}
	if answered <= 1 && !n.inferred && !slices.ContainsFunc(n.echoes, func(echo *node) bool { return !echo.inferred }) {
		return false
	}
	return withContent && (answered > 1 || n.read().Request.Empty() || n.read().Response.Empty())
}

// silence makes an echo of a model span, keeping what it said.
func (n *node) silence() {
	n.read()
	n.kind = step.Plain
}

// resolveSiblings decides the model calls, in order of time, that are recorded side by side.
func resolveSiblings(models []*node) {
	const reach = 8 // calls that run at once may start between the two
	for i, later := range models {
		for _, earlier := range slices.Backward(models[max(0, i-reach):i]) {
			if earlier.kind != step.Model || earlier.tool != later.tool {
				continue
			}
			if earlier.isTwinOf(later) || earlier == models[i-1] && earlier.isAnsweredBy(later) {
				winner, echo := earlier, later
				if later.fullness() > earlier.fullness() {
					winner, echo = later, earlier
				}
				echo.silence()
				winner.echoes, winner.echoUsage = append(winner.echoes, echo), filled(winner.echoUsage, echo.usage())
				break
			}
		}
	}
}

// fullness rates how much of a call a span shows.
func (n *node) fullness() (score int) {
	for _, has := range []bool{!n.read().Request.Empty(), !n.read().Response.Empty(), !n.inferred} {
		if score *= 2; has {
			score++
		}
	}
	return score
}

// clockSkew is how far the clocks of two processes are taken to differ.
const clockSkew = 500 * time.Millisecond

// isTwinOf says whether two spans, of which n starts first, record the same call.
func (n *node) isTwinOf(other *node) bool {
	isOneProcess := n.Scope.Name() == other.Scope.Name() && n.service() == other.service()
	overlaps := other.startsBefore(n.end()) || n.service() != other.service() && other.startsBefore(n.end().Add(clockSkew))
	if !overlaps || isOneProcess && n.Name() == other.Name() {
		return false
	}
	if a, b := evidence.ResponseID(n.Span), evidence.ResponseID(other.Span); a != "" && b != "" && a != b {
		return false
	} else if a != "" && a == b && (n.read().Empty() || other.read().Empty()) {
		return true
	}
	a, b := n.read(), other.read()
	if isOneProcess {
		return false
	}
	if x, y := n.usage(), other.usage(); x.OutputTokens > 0 && y.OutputTokens > 0 && x.OutputTokens != y.OutputTokens {
		return false
	}
	if a.Empty() || b.Empty() {
		return !other.end().After(n.end().Add(time.Millisecond)) && (n.failure() == "") == (other.failure() == "") || other.failure() != "" && b.Empty()
	}
	return a.Request.Question().Text == b.Request.Question().Text && a.Response.Reply().Text == b.Response.Reply().Text
}

func (n *node) service() string { return step.Lookup(n.Resource.Attributes(), "service.name").Str() }

// isAnsweredBy says whether n has only a call's request, and next only its response.
func (n *node) isAnsweredBy(next *node) bool {
	return next.read().Request.Empty() && !next.read().Request.Cut && !next.read().Response.Empty() &&
		!n.read().Request.Empty() && n.read().Response.Empty() && n.failure() == "" && evidence.FinishReason(n.Span) == "" &&
		(n.parent == next.parent || n == next.parent)
}

// filled returns usage with the counts that it lacks taken from other.
func filled(usage, other conversation.Usage) conversation.Usage {
	if usage == (conversation.Usage{}) {
		return other
	}
	usage.InputTokens, usage.OutputTokens = cmp.Or(usage.InputTokens, other.InputTokens), cmp.Or(usage.OutputTokens, other.OutputTokens)
	return usage
}

// complete takes what a model span lacks from its echoes, its other attributes,
// and the unknown spans that enclose this call alone. Below counts the calls under each span.
func (n *node) complete(below map[*node]int) {
	c := n.read()
	lacksCalls := !c.Response.AsksForTool() && n.stoppedForTool() && lostToolCalls(c.Response)
	lacksResponse := func() bool {
		return n.failure() == "" && (c.Response.Empty() || lacksCalls && !c.Response.AsksForTool())
	}
	take := func(other *step.Content) {
		if c.Request.Empty() && !other.Request.Empty() && !other.Request.Cut {
			c.Request.List, c.Request.Instructions = other.Request.List, cmp.Or(c.Request.Instructions, other.Request.Instructions)
		}
		if lacksResponse() && (c.Response.Empty() || other.Response.AsksForTool()) && !other.Response.Empty() {
			c.Response = other.Response.WithFinalReply()
		}
	}
	for _, echo := range n.echoes {
		take(echo.read())
	}
	const farthest = 4
	for p := n; p != nil && below[p] == 1 && n.depth-p.depth <= farthest && p.tool == n.tool; p = p.parent {
		if (p == n || p.inferred && p.kind != step.Tool) && (c.Request.Empty() || lacksResponse()) {
			take(new(p.evidence().Messages()))
		}
		if p != n && p.inferred && p.evidence().Stated == step.Model {
			n.echoUsage = filled(n.echoUsage, evidence.Usage(p.Span))
		}
	}
}
