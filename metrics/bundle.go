package metrics

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/answers"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// Bundle asks the questions that the suite's metrics have about b in as few
// calls as it can, where their judge has bundle set. It returns the suite with
// each metric holding its answers and its share of the cost, to be given to
// [Evaluate] once, with b. A metric asks by itself for any answer that it lacks.
func Bundle(ctx context.Context, suite []Metric, b conversation.Batch) []Metric {
	suite = slices.Clone(suite)
	var parts []part
	for i, m := range suite {
		if own, ok := m.(*built); ok && own.judged != nil && own.judged.client.Bundles() && len(suite) > 1 {
			own = new(*own)
			own.sheet = cmp.Or(answers.Of(ctx, own.Name), answers.NewSheet(nil))
			suite[i], parts = own, append(parts, own.questions(ctx, b, false)...)
		}
	}
	for _, call := range bundlesOf(parts) {
		if call = where(call, func(p part) bool { return p.metric.failed == nil }); len(call) > 1 {
			call.ask(ctx)
		}
	}
	return suite
}

// EstimateBundle is [Estimate] for metrics that are given to [Bundle] together.
// A shared call counts for the first metric in it, and its tokens for all.
func EstimateBundle(suite []Metric, b conversation.Batch) []Cost {
	costs, place := make([]Cost, len(suite)), map[*built]*Cost{}
	var parts []part
	for i, m := range suite {
		if own, ok := m.(*built); ok && own.judged != nil {
			place[own], parts = &costs[i], append(parts, own.questions(context.Background(), b, true)...)
		}
	}
	for _, call := range bundlesOf(parts) {
		request := call[0].request
		if len(call) > 1 {
			request = call.request()
		}
		place[call[0].metric].Calls++
		for i, tokens := range call.divide(int64(sizeOf(request))) {
			place[call[i].metric].PromptTokens += int(tokens)
		}
	}
	return costs
}

// part is one question of one metric.
type part struct {
	question
	metric *built
	// request is how it is asked alone, and shown is its turns as the judge sees them.
	request judge.Request
	shown   string
}

// questions returns what a metric would ask about b and has no answer to. Unless
// offline, it may first have the judge write the metric's steps.
func (m *built) questions(ctx context.Context, b conversation.Batch, offline bool) []part {
	sub, skip := m.admit(b)
	if skip != nil || m.Scope == conversation.ScopeTurn && len(b.Turns) > 1 {
		return nil
	}
	run := &judgeRun{judgedMetric: m.judged, sheet: m.sheet, dry: true, offline: offline}
	func() {
		defer recoverInto(new(error)) // What cannot be put to a judge fails when it is evaluated.
		if _, err := run.score(ctx, run, sub); !offline && mayPass(ctx, err) {
			m.failed = err
		}
	}()
	m.sheet.Owe(run.usage)
	for i := range run.unasked {
		run.unasked[i].metric = m
	}
	return run.unasked
}

// bundle is the parts of one call. The first shows the most turns.
type bundle []part

// bundlesOf puts each part in the first call that can take it.
func bundlesOf(parts []part) []bundle {
	slices.SortStableFunc(parts, func(a, b part) int {
		return cmp.Compare(b.lastTurn(), a.lastTurn())
	})
	var calls []bundle
	for _, p := range parts {
		if i := slices.IndexFunc(calls, func(call bundle) bool { return call.takes(p) }); i >= 0 {
			calls[i] = append(calls[i], p)
		} else {
			calls = append(calls, bundle{p})
		}
	}
	return calls
}

func (p part) lastTurn() int { return p.turns[len(p.turns)-1].Number }

// takes says whether a part can join: it is for the same model, and the call's
// turns begin with its own. A metric's windows stay apart, as their answers are long.
func (call bundle) takes(p part) bool {
	lead, other := call[0].metric.judged, p.metric.judged
	rest, begins := strings.CutPrefix(call[0].shown, p.shown)
	return lead.client == other.client && lead.client.Bundles() && lead.model() == other.model() &&
		lead.Temperature == other.Temperature && lead.ReasoningEffort == other.ReasoningEffort &&
		begins && (rest == "" || strings.HasPrefix(rest, "\n\n")) &&
		!slices.ContainsFunc(call, func(q part) bool { return q.metric == p.metric }) &&
		sizeOf(append(slices.Clip(call), p).request()) <= lead.promptRoom()
}

var unfitForKey = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// keys names each part in the answer: as its metric, in characters that every provider takes.
func (call bundle) keys() []string {
	keys := make([]string, len(call))
	for i, p := range call {
		key := fmt.Sprintf("%.48s", unfitForKey.ReplaceAllString(p.metric.Name, "_"))
		for slices.Contains(keys, key) {
			key = fmt.Sprint(key, "_", i+1)
		}
		keys[i] = key
	}
	return keys
}

func (call bundle) request() judge.Request {
	lead := call[0]
	sections := []string{transcript.Fence(lead.shown), lead.metric.judged.bundling}
	var want shape.Object
	request, keys := lead.request, call.keys()
	for i, p := range call {
		sections, want = append(sections, "## "+keys[i]), want.With(keys[i], p.answer)
		if own := slices.Concat(p.background, p.excerpts); len(own) > 0 {
			sections = append(sections, transcript.Fence(strings.Join(own, "\n\n")))
		}
		if p.lastTurn() < lead.lastTurn() {
			sections = append(sections, fmt.Sprintf("Ignore all that follows turn %d.", p.lastTurn()))
		}
		sections, request.LogProbs = append(sections, p.metric.judged.instruct(p.question)), request.LogProbs || p.logProbs
	}
	request.Prompt, request.Schema = strings.Join(sections, "\n\n"), []byte(want.Schema(false))
	request.Kind, request.Bundled = strings.Join(keys, " "), true
	return request
}

// ask gives each metric its part of the reply, if that is sound.
func (call bundle) ask(ctx context.Context) {
	reply, err := call[0].metric.judged.client.Ask(ctx, call.request())
	whole, keys := gjson.ParseBytes(reply.JSON), call.keys()
	input, output, cached := call.divide(reply.Usage.InputTokens), call.divide(reply.Usage.OutputTokens), call.divide(reply.Usage.CachedTokens)
	for i, p := range call {
		share := conversation.Usage{InputTokens: input[i], OutputTokens: output[i], CachedTokens: cached[i]}
		if cost := reply.Usage.Cost; cost != nil {
			share.Cost = new(*cost / float64(len(call)))
		}
		p.metric.sheet.Owe(share)
		if mayPass(ctx, err) {
			p.metric.failed = err // Asking alone would only meet the same.
		}
		if value := whole.Get(keys[i]); err == nil && p.answer.Check(value) == nil {
			a := answerIn(reply, value)
			a.Parameters["bundle"] = len(call)
			p.metric.sheet.Put(p.metric.judged.keyOf(p.request), a)
		}
	}
}

// divide cuts a number of tokens into equal shares that add up to it.
func (call bundle) divide(tokens int64) []int64 {
	shares := make([]int64, len(call))
	for i := range shares {
		shares[i] = tokens / int64(len(call)-i)
		tokens -= shares[i]
	}
	return shares
}
