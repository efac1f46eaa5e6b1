package metrics

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/answers"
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
	// sheet holds answers that need not be asked for again. It may be nil.
	sheet *answers.Sheet
	// dry lists the questions in unasked, and asks none. offline does not generate steps either.
	dry, offline bool

	mu         sync.Mutex
	unasked    []part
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
	shown := transcript.Structured(q.turns)
	data := slices.Concat(q.background, []string{shown}, q.excerpts)
	request := run.request(transcript.Fence(strings.Join(data, "\n\n"))+"\n\n"+run.instruct(q), q.answer)
	request.LogProbs = q.logProbs
	// Some servers cut an overlong prompt without saying so.
	if size, room := sizeOf(request), run.promptRoom(); size > room {
		return answer{}, fmt.Errorf("%w: about %d tokens, where context_tokens leaves room for %d", judge.ErrTooLong, size, room)
	}
	key := run.keyOf(request)
	a, known := run.sheet.Get(key)
	switch {
	case run.dry:
		if !known {
			run.mu.Lock()
			defer run.mu.Unlock()
			run.unasked = append(run.unasked, part{question: q, request: request, shown: shown})
		}
		return answer{}, errDry
	case known:
		run.account(judge.Reply{Model: a.Model, Parameters: a.Parameters})
	default:
		var err error
		if a, err = run.send(ctx, request, q.answer); err != nil {
			return answer{}, err
		}
		run.sheet.Put(key, a)
	}
	return answer{gjson.ParseBytes(a.JSON), a.Tokens}, nil
}

// instruct returns what follows the transcript: the rubric, and the task.
func (jm *judgedMetric) instruct(q question) string {
	rubric := strings.Join(jm.rubric, "\n\n")
	if len(jm.templates) > 0 {
		rubric = selector.Fill(jm.Scope, rubric, q.turns)
	}
	if slices.ContainsFunc(q.turns, func(t transcript.Turn) bool { return t.Unknown != 0 }) {
		rubric += "\n\n" + aboutUnknown
	}
	return rubric + "\n\n" + q.task
}

func (jm *judgedMetric) request(prompt string, want shape.Object) judge.Request {
	return judge.Request{
		System: jm.preamble, Prompt: prompt, Schema: []byte(want.Schema(false)), Kind: jm.Name,
		Model: jm.Model, Temperature: jm.Temperature, ReasoningEffort: jm.ReasoningEffort,
	}
}

// keyOf names a question by all that decides its answer. The threshold does not.
func (jm *judgedMetric) keyOf(r judge.Request) string {
	return digest(jm.versionAt(nil), r.Prompt, string(r.Schema))
}

// send asks once more after an answer of the wrong shape, and then fails.
func (run *judgeRun) send(ctx context.Context, request judge.Request, want shape.Object) (answers.Answer, error) {
	for again := false; ; again = true {
		reply, err := run.client.Ask(ctx, request)
		run.account(reply)
		if err != nil {
			return answers.Answer{}, err
		}
		value := gjson.ParseBytes(reply.JSON)
		fault := want.Check(value)
		if fault == nil {
			return answerIn(reply, value), nil
		}
		if again {
			return answers.Answer{}, fmt.Errorf("%w, twice: %w", judge.ErrMalformed, fault)
		}
		request.Prompt += "\n\nAn earlier answer was rejected. Avoid its fault.\n" + transcript.Labelled("Fault", fault.Error())
		request.Schema = []byte(want.Schema(true))
	}
}

// answerIn cuts an object out of a reply. Of the tokens it keeps that of the score, which alone is weighted.
func answerIn(reply judge.Reply, object gjson.Result) answers.Answer {
	a := answers.Answer{JSON: []byte(object.Raw), Model: reply.Model, Parameters: maps.Clone(reply.Parameters)}
	score := gjson.Get(object.Raw, "score")
	for _, t := range reply.Tokens {
		if t.Start, t.End = t.Start-object.Index, t.End-object.Index; score.Exists() && t.Start <= score.Index && score.Index < t.End {
			a.Tokens = append(a.Tokens, t)
		}
	}
	return a
}

func sizeOf(r judge.Request) int { return tokensIn(r.System) + tokensIn(r.Prompt) + len(r.Schema)/4 }

// promptRoom is the context window less what a judge keeps for its answer by default.
func (jm *judgedMetric) promptRoom() int {
	window := jm.client.ContextTokens()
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
	r.JudgeModel, r.JudgeUsage = run.answeredBy, run.usage.Plus(run.sheet.Settle())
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
