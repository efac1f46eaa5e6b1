package metrics

import (
	"math"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

func TestDegeneration(t *testing.T) {
	m := heuristic(t, "degeneration")
	skewedEntropy := -0.75*math.Log2(0.75) - 0.25*math.Log2(0.25)
	for name, c := range map[string]struct {
		texts    []string
		score    float64
		verdicts string
	}{
		"varied":            {[]string{"a", "Trains leave hourly."}, 0, ""},
		"one word":          {[]string{"a", "Yes."}, 0, ""},
		"one word repeated": {[]string{"a", "no no no no"}, (1 + 1) / 4.0, "1 looping"},
		// Of the four trigrams, "red green blue" occurs twice.
		"loop":        {[]string{"a", "red green blue red green blue"}, 0.5 / 4, ""},
		"skewed":      {[]string{"a", "go go stop go"}, (1 - skewedEntropy) / 4, ""},
		"overlap":     {[]string{"a", "Trains leave hourly.", "b", "Buses leave hourly."}, 0.5 / 4, ""},
		"verbatim":    {[]string{"a", "Trains leave hourly.", "b", "trains LEAVE hourly"}, 0.25, "2 repeated"},
		"fallback":    {[]string{"a", "Sorry, I don't know."}, 0.25, "1 fallback"},
		"edited code": {[]string{"a", "Try:\n```\nx = x + 1\n```", "b", "Fixed.\n```\nx = x + 1\n```"}, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := onlyResult(t, m, exchange(c.texts...))
			wantScore(t, r, c.score)
			wantOffences(t, r, c.verdicts)
		})
	}
}

func TestDegenerationParametersAndMean(t *testing.T) {
	m := mustBuild(t, spec{"type": "degeneration", "ngram_size": 2, "fallback_phrases": []any{"beep boop"}}, Env{})
	r := onlyResult(t, m, exchange("a", "Beep, boop!", "b", "red green blue red green blue"))
	wantScore(t, r, 0.25)
	if mean := r.Details["mean"].(float64); math.Abs(mean-(0.25+0.8/4)/2) > 1e-9 {
		t.Errorf("mean = %v", mean)
	}
	wantNoScore(t, onlyResult(t, m, exchange("a", "...")), conversation.StatusSkipped, "no reply has words")
}
