package grouping

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/aside"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// A toolUse is one tool call, pieced together from the model's request for it,
// the span that ran it and the result that was sent back.
type toolUse struct {
	message.Call
	at pcommon.Timestamp
	// place is its position, from 1, in the messages that were sent back.
	place int
	// fallback is a result that only evidence shows.
	fallback literal.Value
	// matched is set once the source being merged has accounted for this use.
	matched bool
}

// toolUses lists a turn's tool calls in the order in which the model asked.
func (d *draft) toolUses(members []*node) []*toolUse {
	var uses, runs, inferred []*toolUse
	for _, n := range members {
		switch {
		case n.kind == step.Model && n.asCall().aside == aside.None && !n.asCall().isJudge:
			uses = append(uses, usesIn(n.asCall().response.Messages, n.StartTimestamp())...)
		case n.kind == step.Tool && !n.repeatsOuterTool():
			for _, run := range n.read().Runs {
				if len(n.read().Runs) == 1 {
					run.Error = cmp.Or(n.failure(), run.Error)
				}
				use := &toolUse{Call: run, at: n.StartTimestamp(), fallback: n.inferredResult}
				if _, paused := n.pause(); paused {
					use.Result, use.fallback = literal.Value{}, literal.Value{} // it has not returned
				}
				if !n.inferred {
					runs = append(runs, use)
					continue
				}
				use.Result, use.fallback = literal.Value{}, use.Result
				inferred = append(inferred, use)
			}
		}
	}
	uses = mergeUses(uses, runs, true)
	// Inferred runs add no call to those that are known.
	if known := len(uses); known > 0 {
		uses = mergeUses(uses, inferred, false)[:known]
	} else {
		uses = inferred
	}

	// Messages repeat the turn's rounds, and are all there is of a call whose
	// spans were lost.
	var rounds []message.Message
	if last := d.last(); last != nil {
		rounds = last.rounds
	}
	if _, _, since := d.lead.output.From.Split(); len(rounds) == 0 && !d.lead.output.From.Cut {
		rounds = since
	}
	resent := usesIn(rounds, 0)
	for i, use := range resent {
		use.place = i + 1
	}
	own := len(uses)
	if uses = mergeUses(uses, resent, false); d.opener.input.Resumes {
		uses = uses[:own] // the rest were made before the pause
	}
	addResentResults(uses, members)
	uses = slices.DeleteFunc(uses, func(use *toolUse) bool { return message.IsFinal(use.Name) })
	for _, use := range uses {
		if !use.Result.Exists() {
			use.Result = use.fallback
		}
	}
	slices.SortStableFunc(uses, func(a, b *toolUse) int { return cmp.Compare(a.at, b.at) })
	orderByPlace(uses)
	return uses
}

// addResentResults takes the results that are still missing from the request that
// follows each call: by id, or else in order.
func addResentResults(uses []*toolUse, members []*node) {
	if !slices.ContainsFunc(uses, func(use *toolUse) bool { return !use.Result.Exists() }) {
		return
	}
	byID := map[string]message.Call{}
	var unnamed []message.Call
	for _, n := range members {
		if n.kind != step.Model {
			continue
		}
		var own []message.Call
		for _, m := range n.asCall().rounds {
			for _, result := range m.Results {
				if own = append(own, result); result.ID != "" {
					byID[result.ID] = result
				}
			}
		}
		if len(own) == len(uses) {
			unnamed = own
		}
	}
	for i, use := range uses {
		result, ok := byID[use.ID]
		if !ok && unnamed != nil && (unnamed[i].ID == "" || use.ID == "") {
			result = unnamed[i]
		}
		if !use.Result.Exists() && result.Result.Exists() {
			use.Result, use.Error = result.Result, cmp.Or(use.Error, result.Error)
		}
	}
}

// orderByPlace lets the messages decide the order of the calls that they hold,
// since a library may lose or garble those of a streamed response.
func orderByPlace(uses []*toolUse) {
	placed := slices.DeleteFunc(slices.Clone(uses), func(use *toolUse) bool { return use.place == 0 })
	slices.SortFunc(placed, func(a, b *toolUse) int { return cmp.Compare(a.place, b.place) })
	for i, use := range uses {
		if use.place > 0 {
			uses[i], placed = placed[0], placed[1:]
		}
	}
}

// repeatsOuterTool says whether two layers recorded the same run.
func (n *node) repeatsOuterTool() bool {
	if n.tool == nil || len(n.read().Runs) != 1 {
		return false
	}
	const widest = 64
	name, outer := toolKey(n.read().Runs[0].Name), n.tool.read().Runs
	return slices.ContainsFunc(outer[:min(len(outer), widest)], func(run message.Call) bool { return toolKey(run.Name) == name })
}

// usesIn lists the calls in some messages, each with its result if they hold it.
func usesIn(messages []message.Message, at pcommon.Timestamp) []*toolUse {
	var uses []*toolUse
	var byID map[string]*toolUse
	unanswered := 0
	for _, m := range messages {
		for _, c := range m.Calls {
			if byID == nil {
				byID = map[string]*toolUse{}
			}
			byID[c.ID] = &toolUse{Call: c, at: at}
			uses = append(uses, byID[c.ID])
		}
		for _, result := range m.Results {
			for unanswered < len(uses) && uses[unanswered].Result.Kind != literal.Missing {
				unanswered++
			}
			use := byID[result.ID]
			if (use == nil || result.ID == "") && unanswered < len(uses) {
				use = uses[unanswered]
			}
			if use != nil {
				use.Result, use.Error = result.Result, result.Error
			}
		}
	}
	return uses
}

// mergeUses adds another source's account of the same calls. Sources agree on
// ids where they have them; otherwise calls are told by name, then arguments,
// then order. A run's outcome replaces what was known, and a message's does not.
func mergeUses(uses, others []*toolUse, areRuns bool) []*toolUse {
	if len(others) == 0 {
		return uses
	}
	ways := []func(*toolUse) string{
		func(u *toolUse) string { return u.ID },
		func(u *toolUse) string { return toolKey(u.Name) + u.argumentsKey() },
		func(u *toolUse) string { return toolKey(u.Name) },
		(*toolUse).argumentsKey, // a span may be named after the function, not the tool
		(*toolUse).handOverKey,
	}
	if areRuns {
		others = withoutRetriedRuns(others, uses)
	}
	for _, use := range uses {
		use.matched = false
	}
	for _, way := range ways {
		if len(others) == 0 || len(uses) == 0 {
			break
		}
		waiting := map[string][]*toolUse{}
		for _, use := range uses {
			if !use.matched {
				key := way(use)
				waiting[key] = append(waiting[key], use)
			}
		}
		others = slices.DeleteFunc(others, func(other *toolUse) bool {
			key := way(other)
			if key == "" || len(waiting[key]) == 0 {
				return false
			}
			waiting[key][0].take(other, areRuns)
			waiting[key] = waiting[key][1:]
			return true
		})
	}
	return append(uses, others...)
}

// withoutRetriedRuns drops a failed run that the program tried again without
// the model asking for it again.
func withoutRetriedRuns(runs, asked []*toolUse) []*toolUse {
	if len(asked) == 0 || !slices.ContainsFunc(runs, func(run *toolUse) bool { return run.Error != "" }) {
		return runs
	}
	spare := map[string]int{}
	for _, run := range runs {
		spare[toolKey(run.Name)]++
	}
	for _, use := range asked {
		spare[toolKey(use.Name)]--
	}
	repeated := map[string]bool{}
	for _, run := range slices.Backward(runs) {
		name := toolKey(run.Name)
		key := name + run.ID + run.argumentsKey()
		if run.matched = run.Error != "" && repeated[key] && spare[name] > 0; run.matched {
			spare[name]--
		}
		repeated[key] = true
	}
	return slices.DeleteFunc(runs, func(run *toolUse) bool { return run.matched })
}

func (u *toolUse) take(other *toolUse, isRun bool) {
	u.matched, u.ID, u.Error = true, cmp.Or(u.ID, other.ID), cmp.Or(u.Error, other.Error)
	if u.place = other.place; other.fallback.Exists() {
		u.fallback = other.fallback
	}
	if !u.Arguments.Exists() || !isRun && u.Arguments.Opened().Kind != literal.Object && other.Arguments.Opened().Kind == literal.Object {
		u.Arguments = other.Arguments
	}
	if other.Result.Exists() && (isRun || !u.Result.Exists()) {
		u.Result = other.Result
	}
}

// argumentsKey is the arguments' values, which survive the ways in which spans
// rewrite arguments: as positional ones, or a lone one without its name.
func (u *toolUse) argumentsKey() string {
	data, _ := message.Data(u.Arguments)
	if data.Kind != literal.Object && data.Kind != literal.Array {
		return data.Text
	}
	values := make([]string, len(data.Items))
	for i, item := range data.Items {
		values[i] = item.String()
	}
	slices.Sort(values)
	return strings.Join(values, "\x00")
}

// handOverKey is the same for all hand-overs, since a model's call transfer_to_billing
// may be recorded again as "handoff to Billing desk".
func (u *toolUse) handOverKey() string {
	for _, word := range []string{"transfer", "handoff", "handover"} {
		if name := toolKey(u.Name); strings.HasPrefix(name, word+"to") || name == word && word != "transfer" {
			return "hand-over"
		}
	}
	return ""
}

// toolKey makes lookUp, look_up and Shop.look_up one name.
func toolKey(name string) string {
	name = name[strings.LastIndexByte(name, '.')+1:]
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
