package metrics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/selector"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// errDry is the answer to every question of a dry run.
var errDry = errors.New("the judge was not asked")

// aboutUnknown is no part of any version, since a sound transcript is judged without it.
const aboutUnknown = `An "Unknown" line stands for a message that is not in the record. ` +
	`That is no fault of the assistant's. Do not count it as silence or guess what it said: judge by the rest.`

// judgeRun makes one evaluation's calls to the judge, and adds up their usage. It is safe for concurrent use.
type judgeRun struct {
	*judgedMetric
	// dry counts the questions in cost, and asks none.
	dry bool

	mu         sync.Mutex
	cost       Cost
	usage      conversation.Usage
	answeredBy string
	parameters map[string]any
}

// question is one call to the judge.
type question struct {
	// background comes before the turns and excerpts after them. Both are untrusted, and already escaped.
	background, excerpts []string
	turns                []transcript.Turn
	// task follows the rubric, and says what to answer.
	task     string
	answer   shape.Object
	logProbs bool
}

// answer is a reply of the shape asked for.
type answer struct {
	gjson.Result
	tokens []judge.Token
}

// ask puts the transcript before the rubric, so that a provider can cache it
// for all metrics, and so that the last word is ours.
func (run *judgeRun) ask(ctx context.Context, q question) (answer, error) {
	data := slices.Concat(q.background, []string{transcript.Structured(q.turns)}, q.excerpts)
	rubric := strings.Join(run.rubric, "\n\n")
	if len(run.templates) > 0 {
		rubric = selector.Fill(run.Scope, rubric, q.turns)
	}
	if slices.ContainsFunc(q.turns, func(t transcript.Turn) bool { return t.Unknown != 0 }) {
		rubric += "\n\n" + aboutUnknown
	}
	prompt := transcript.Fence(strings.Join(data, "\n\n")) + "\n\n" + rubric + "\n\n" + q.task
	return run.send(ctx, prompt, q.answer, q.logProbs)
}

// send asks once more after an answer of the wrong shape, and then fails.
func (run *judgeRun) send(ctx context.Context, prompt string, want shape.Object, logProbs bool) (answer, error) {
	request := judge.Request{
		System: run.preamble, Prompt: prompt, Schema: []byte(want.Schema(false)), LogProbs: logProbs,
		Model: run.Model, Temperature: run.Temperature, ReasoningEffort: run.ReasoningEffort,
	}
	size := tokensIn(request.System) + tokensIn(prompt) + len(request.Schema)/4
	// Some servers cut an overlong prompt without saying so.
	if room := run.promptRoom(); size > room {
		return answer{}, fmt.Errorf("%w: about %d tokens, where context_tokens leaves room for %d", judge.ErrTooLong, size, room)
	}
	if run.dry {
		run.mu.Lock()
		defer run.mu.Unlock()
		run.cost.Calls++
		run.cost.PromptTokens += size
		return answer{}, errDry
	}
	for again := false; ; again = true {
		reply, err := run.client.Ask(ctx, request)
		run.account(reply)
		if err != nil {
			return answer{}, err
		}
		value := gjson.ParseBytes(reply.JSON)
		fault := want.Check(value)
		if fault == nil {
			return answer{value, reply.Tokens}, nil
		}
		if again {
			return answer{}, fmt.Errorf("%w, twice: %w", judge.ErrMalformed, fault)
		}
		request.Prompt += "\n\nAn earlier answer was rejected. Avoid its fault.\n" + transcript.Labelled("Fault", fault.Error())
		request.Schema = []byte(want.Schema(true))
	}
}

// promptRoom is the context window less what a judge keeps for its answer by default.
func (run *judgeRun) promptRoom() int {
	window := run.client.ContextTokens()
	return window - min(4096, window/4)
}

// tokensIn guesses four ASCII characters to a token, and a token for any other character.
func tokensIn(text string) int {
	quarters := 0
	for _, r := range text {
		if r < utf8.RuneSelf {
			quarters++
		} else {
			quarters += 4
		}
	}
	return quarters / 4
}

func (run *judgeRun) account(reply judge.Reply) {
	run.mu.Lock()
	defer run.mu.Unlock()
	run.usage, run.answeredBy, run.parameters = run.usage.Plus(reply.Usage), reply.Model, reply.Parameters
}

// record notes on a result what the judge consumed, and what it could not see.
func (run *judgeRun) record(r *conversation.Result, sub subject) {
	r.JudgeModel, r.JudgeUsage = run.answeredBy, run.usage
	if len(run.parameters) > 0 {
		note(r, "judge_parameters", run.parameters)
	}
	truncated := turnNumbers(where(sub.Turns, func(t transcript.Turn) bool { return slices.Contains(t.Flags, conversation.FlagTruncated) }))
	if len(truncated) > 0 {
		note(r, "turns_truncated", truncated)
	}
}

func turnNumbers(turns []transcript.Turn) []int {
	return each(turns, func(t transcript.Turn) int { return t.Number })
}

// turnNumbered returns the turn that a checked answer names.
func turnNumbered(turns []transcript.Turn, number gjson.Result) transcript.Turn {
	return turns[slices.IndexFunc(turns, func(t transcript.Turn) bool { return t.Number == int(number.Num) })]
}

func where[T any](list []T, keep func(T) bool) []T {
	var kept []T
	for _, v := range list {
		if keep(v) {
			kept = append(kept, v)
		}
	}
	return kept
}
