package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/answers"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// maxNameBytes keeps the names of metrics and results small enough to index.
const maxNameBytes = 200

const noContentAdvice = "the spans hold no message text; switch on content capture in the instrumentation, " +
	"for example with OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"

// subject is what a scorer sees of a batch.
type subject struct {
	// Batch is the whole of what was handed in.
	Batch conversation.Batch
	// Turns leaves out turns without content and parts in doubt; the rest keep
	// their numbers. At least one is more than evidence.
	Turns          []transcript.Turn
	withoutContent []int
	doubts         []doubt
	// sheet holds what a judge has already said of it. It may be nil.
	sheet *answers.Sheet
}

// rules are what all metrics share: which subjects are skipped, and how a bare score becomes a result.
type rules struct {
	Info
	reads      transcript.Parts // what it needs of a turn to score it
	strict     bool
	unanswered bool // runs without an assistant message
	bounded    bool // scores lie in 0..1
}

// admit returns the subject to score, or else the result that skips it.
func (r *rules) admit(b conversation.Batch) (subject, *conversation.Result) {
	sub := subject{Batch: b, Turns: make([]transcript.Turn, 0, len(b.Turns))}
	for i := range b.Turns {
		t := transcript.Turn{Turn: &b.Turns[i], Number: i + 1}
		switch {
		case r.Textless:
			sub.Turns = append(sub.Turns, t)
		case slices.Contains(t.Flags, conversation.FlagNoContent):
			sub.withoutContent = append(sub.withoutContent, t.Number)
		default:
			t, doubts := sound(t)
			t.EvidenceOnly = t.Unknown.Has(r.reads)
			sub.Turns, sub.doubts = append(sub.Turns, t), append(sub.doubts, doubts...)
		}
	}
	switch {
	case len(b.Turns) == 0:
		return sub, new(skipped("the conversation is empty"))
	case len(sub.Turns) == 0:
		return sub, new(skipped("no content: " + noContentAdvice))
	case !slices.ContainsFunc(sub.Turns, r.canScore):
		return sub, cmp.Or(sub.inDoubt(r.reads), new(skipped("there is no assistant message")))
	}
	return sub, nil
}

// canScore takes a turn whose reply is unknown as answered, for a metric that does not read replies.
func (r *rules) canScore(t transcript.Turn) bool {
	return !t.EvidenceOnly && (r.unanswered || t.Answered() || t.Unknown.Has(transcript.Reply))
}

// complete fills in what a scorer left out, and rejects results that could not be stored or trusted.
func (r *rules) complete(results []conversation.Result) error {
	if len(results) == 0 {
		return errors.New("the metric gave no result")
	}
	var seen map[string]bool
	if len(results) > 1 {
		seen = make(map[string]bool, len(results))
	}
	for i := range results {
		result := &results[i]
		result.Name = cmp.Or(result.Name, r.Name)
		if len(result.Name) > maxNameBytes {
			return fmt.Errorf("the metric gave a result a name of more than %d bytes", maxNameBytes)
		}
		if seen[result.Name] {
			return fmt.Errorf("the metric gave two results named %q", result.Name)
		} else if seen != nil {
			seen[result.Name] = true
		}
		result.Direction = cmp.Or(result.Direction, r.Direction)
		result.Threshold = cmp.Or(result.Threshold, r.Threshold)
		switch result.Status = cmp.Or(result.Status, conversation.StatusOK); result.Status {
		case conversation.StatusOK:
			if err := r.grade(result); err != nil {
				return err
			}
		case conversation.StatusSkipped, conversation.StatusError:
			result.Score, result.Category, result.Passed = nil, "", nil
		default:
			return fmt.Errorf("result %q has the status %q, which is not ok, skipped or error", result.Name, result.Status)
		}
	}
	return nil
}

func (r *rules) grade(result *conversation.Result) error {
	switch result.Category = strings.TrimSpace(result.Category); {
	case !isName(result.Category):
		return fmt.Errorf("result %q has a category of more than %d bytes, or with control characters", result.Name, maxNameBytes)
	case result.Score == nil && result.Category == "":
		return fmt.Errorf("result %q has no score", result.Name)
	case result.Score == nil:
		result.Direction = "" // Without a number it has no bad end, and so no place among the worst.
		return nil
	}
	score := *result.Score
	if r.bounded {
		score = rounded(score)
	}
	if math.IsNaN(score) || math.IsInf(score, 0) || r.bounded && (score < 0 || score > 1) {
		return fmt.Errorf("result %q came to %v, which is no score", result.Name, score)
	}
	if best := bestScore(result.Direction); r.strict && score != best {
		note(result, "score_before_strict", score)
		score = 1 - best
	}
	result.Score = &score
	if result.Passed == nil && result.Threshold != nil {
		result.Passed = new(passes(score, *result.Threshold, result.Direction))
	}
	return nil
}

// failure records err, with what the judge had consumed by then.
func (r *rules) failure(err error, partial []conversation.Result) conversation.Result {
	result := conversation.Result{
		Name: r.Name, Status: conversation.StatusError, Reason: err.Error(),
		Threshold: r.Threshold, Direction: r.Direction,
	}
	for cause, kind := range errorKinds {
		if errors.Is(err, cause) {
			note(&result, "error_kind", kind)
		}
	}
	for _, p := range partial {
		result.JudgeModel = cmp.Or(result.JudgeModel, p.JudgeModel)
		result.JudgeUsage = result.JudgeUsage.Plus(p.JudgeUsage)
	}
	return result
}

// rounded keeps a mean that is 0.7 on paper from missing a threshold of 0.7.
func rounded(x float64) float64 { return math.Round(x*1e12) / 1e12 }

// errorKinds name the failures that are worth finding in bulk.
var errorKinds = map[error]string{
	judge.ErrFiltered:     "content_filter",
	judge.ErrTooLong:      "too_long",
	judge.ErrMalformed:    "malformed",
	judge.ErrTruncated:    "truncated",
	judge.ErrUnauthorized: "unauthorized",
	judge.ErrQuota:        "quota",
	judge.ErrNoModel:      "no_model",
}

func bestScore(d conversation.Direction) float64 {
	if d == conversation.LowerIsBetter {
		return 0
	}
	return 1
}

func passes(score, threshold float64, d conversation.Direction) bool {
	if d == conversation.LowerIsBetter {
		return score <= threshold
	}
	return score >= threshold
}

func scored(score float64, reason string, details map[string]any) conversation.Result {
	return conversation.Result{Status: conversation.StatusOK, Score: &score, Reason: reason, Details: details}
}

func skipped(reason string) conversation.Result {
	return conversation.Result{Status: conversation.StatusSkipped, Reason: reason}
}

// note adds one entry to a result's details.
func note(r *conversation.Result, key string, value any) {
	if r.Details == nil {
		r.Details = map[string]any{}
	}
	r.Details[key] = value
}
