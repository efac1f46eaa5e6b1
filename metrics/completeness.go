package metrics

import (
	"context"
	"fmt"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
)

type completenessParams struct {
	WindowSize int `json:"window_size" version:"-" doc:"accepted and ignored: intents are judged over the whole conversation"`
	judgedParams
}

func init() {
	define(definition[completenessParams]{
		Type: "completeness", Mode: modeLLM, Summary: "The share of the user's intents that were satisfied.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 1,
		Defaults: completenessParams{judgedParams: judgedDefaults},
		Build: withJudge(func(_ completenessParams, jm *judgedMetric) (judging, error) {
			jm.add("completeness")
			return scoreCompleteness, nil
		}),
	})
}

func scoreCompleteness(ctx context.Context, run *judgeRun, sub subject) (conversation.Result, error) {
	satisfied := choice{"satisfied", "unsatisfied"}
	intent := shape.Object{}.With("intent", itemShape).With("turn", shape.Among(turnNumbers(sub.Turns)))
	intent = append(run.evidence(intent), satisfied.field()...)
	a, err := run.ask(ctx, question{
		turns: sub.Turns, task: `Answer with "intents".`,
		// The bound only stops a small model from listing for ever.
		answer: shape.Object{}.With("intents", shape.List{Of: intent, Max: 4 + 2*len(sub.Turns)}),
	})
	if err != nil {
		return conversation.Result{}, err
	}
	var verdicts []Verdict
	for _, v := range a.Get("intents").Array() {
		t := turnNumbered(sub.Turns, v.Get("turn"))
		// With part of its turn unknown, an intent may be misread, or met out of sight.
		if verdict := satisfied.read(v, v.Get("intent").Str); verdict.Passed || !t.EvidenceOnly {
			verdicts = append(verdicts, verdict.on(t))
		}
	}
	if len(verdicts) == 0 {
		return skipped("the judge found no intents that can be checked"), nil
	}
	met := countPassed(verdicts)
	reason := explain(fmt.Sprintf("%d of %d intents were satisfied.", met, len(verdicts)), verdicts)
	return scored(float64(met)/float64(len(verdicts)), reason, map[string]any{"verdicts": verdicts}), nil
}
