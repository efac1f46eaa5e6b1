package grouping

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/aside"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/evidence"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/prompt"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// What no dialect explains is inferred from the span's own evidence, and then
// checked against the spans around it. An inference never overrules a dialect:
// it fills gaps, and where both record one thing the dialect's span counts.

func (n *node) evidence() *evidence.Span {
	if n.clues == nil {
		n.clues = new(evidence.Of(n.Span))
	}
	return n.clues
}

// infer gives a kind to a span that no dialect could place.
func (n *node) infer() {
	n.kind, n.inferred = step.Plain, true
	if n.Attributes().Len()+n.Events().Len()+len(n.Logs) > 0 {
		n.kind = n.evidence().Kind()
	}
}

// fillFromEvidence adds to a span's content what its dialect did not find.
func (n *node) fillFromEvidence(c *step.Content) {
	hasInput, hasOutput := c.Input.Exists() || !c.Request.Empty() || c.Request.Cut, c.Output.Exists() || !c.Response.Empty() || c.Response.Cut
	switch n.kind {
	case step.Plain, step.Evaluation:
	case step.Retriever, step.Reranker:
		if len(c.Documents)+len(c.Candidates) == 0 && !c.Cut && (n.inferred || c.Query == "") {
			*c = n.evidence().Read(n.kind)
		}
	case step.Tool:
		if len(c.Runs) == 0 {
			*c = n.evidence().Read(n.kind)
		} else if run := &c.Runs[0]; len(c.Runs) == 1 && !run.Result.Exists() {
			n.inferredResult = n.evidence().Read(n.kind).Runs[0].Result
		}
	default:
		if hasInput && hasOutput {
			return
		}
		found := n.evidence().Read(n.kind)
		if !hasInput {
			c.Input, c.Request.List, n.inferredInput = found.Input, found.Request.List, found.Input.Exists()
			if c.Request.Instructions == "" && len(c.Request.Tools) == 0 {
				c.Request = found.Request
			}
		}
		if !hasOutput {
			c.Output, c.Response, n.inferredOutput = found.Output, found.Response, found.Output.Exists()
		}
	}
}

// resolveTools finds the spans that run a tool without saying so: they bear the
// name of one that a model has just asked for.
func (t *tree) resolveTools() {
	isCandidate := func(n *node) bool {
		return n.inferred && n.kind != step.Tool && n.kind <= step.Function && n.parent != nil
	}
	if !slices.ContainsFunc(t.nodes, func(n *node) bool { return isCandidate(n) && n.kind != step.Plain }) {
		return
	}
	asked := map[string]int{}
	for _, n := range slices.SortedStableFunc(slices.Values(t.nodes), compareStarts) {
		if n.kind == step.Model {
			for _, use := range usesIn(n.read().Response.Messages, 0) {
				asked[toolKey(use.Name)]++
			}
		} else if len(asked) > 0 && isCandidate(n) && n.kind != step.Plain {
			if name := toolKey(n.evidence().Read(step.Tool).Runs[0].Name); asked[name] > 0 {
				asked[name]--
				n.kind, n.content = step.Tool, nil
			}
		}
	}
	for _, n := range t.nodes {
		if p := n.parent; p != nil && p.kind == step.Tool {
			n.tool = p
		} else if p != nil {
			n.tool = p.tool
		}
	}
}

// resolveFunctions makes roots of the traced functions that call a model, and
// of the unknown spans that hold a turn.
func (t *tree) resolveFunctions(keys Keys) {
	firstModel := map[*node]*node{}
	for _, n := range slices.Backward(t.nodes) {
		model := firstModel[n]
		if n.kind == step.Model {
			model = n
		}
		if model != nil {
			firstModel[n.parent] = model
		}
		if n.kind != step.Function && (n.kind != step.Root || !n.inferred) {
			continue
		}
		isRoot := model != nil
		if n.inferred {
			isRoot = n.holdsTurn(model, keys)
		}
		if n.kind = step.Plain; isRoot {
			n.kind = step.Root
		}
	}
}

// holdsTurn says whether an unknown span, with this first model call below it or
// none, takes a user's message. Any span may have an input and an output.
func (n *node) holdsTurn(model *node, keys Keys) bool {
	isStated := n.evidence().Stated == step.Root
	if model != nil {
		if isStated {
			return true
		}
		input, output := n.says(keys, []*call{model.asCall()})
		return !input.Blank() && !input.Opaque || model.read().Response.Empty() && !output.Blank() && !output.Opaque
	}
	input, output := n.says(keys, nil)
	if input.Blank() || input.Opaque || n.evidence().Infrastructure && !isStated {
		return false
	}
	// A question may be answered in a word, or not at all if the span failed.
	isAnswered := isSpeech(output.Text) || isSpeech(input.Text) && aside.IsQuestion(input.Text) && (!output.Blank() || n.failure() != "")
	return !input.From.Empty() && !output.Blank() ||
		n.facts.conversation() != "" && (isStated || !output.Opaque && !input.Weak && !output.Weak && isAnswered)
}

// isSpeech says whether a text reads as a sentence.
func isSpeech(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && !strings.ContainsAny(text[:1], "{[<") && !aside.IsTag(text) && (strings.Contains(text, " ") || len(text) > utf8.RuneCountInString(text))
}

// confirmedInput drops an inferred input that the models' prompts do not bear out.
func confirmedInput(input message.Said, questions []string) message.Said {
	isAsked := func(question string) bool { return question == input.Text || prompt.HasSlot(question, input.Text) }
	if input.Resumes || !slices.ContainsFunc(questions, isText) || slices.ContainsFunc(questions, isAsked) {
		return input
	}
	return message.Said{}
}

// confirmedOutput drops an inferred output if the last model call shows that there
// is no reply yet, or shows another one. Only a span that took the user's message
// can have reworded the model's, and a part or an extension of it is no rewording.
func confirmedOutput(output message.Said, tookMessage bool, replies []string, calls []*call) message.Said {
	if len(calls) == 0 || slices.Contains(replies, output.Text) {
		return output
	}
	last := calls[len(calls)-1]
	if last.asksForTool || last.failed {
		return message.Said{}
	}
	if last.response.Empty() || !slices.ContainsFunc(replies, isText) {
		return output
	}
	overlaps := func(reply string) bool {
		return reply != "" && (message.Holds(output.Text, strings.TrimSpace(reply)) || message.Holds(reply, strings.TrimRight(output.Text, ".… \n")))
	}
	if tookMessage && isSpeech(output.Text) && !slices.ContainsFunc(replies, overlaps) {
		return output
	}
	return message.Said{}
}

func isText(text string) bool { return text != "" }
