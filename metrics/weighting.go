package metrics

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
)

// weightedRating averages the ratings that the judge might have written in
// place of its own, by their probabilities. The token is found by position:
// by its text, a digit in the reason would match too.
func weightedRating(a answer, scale shape.Number) (float64, bool) {
	score := a.Get("score")
	start, end := score.Index, score.Index+len(score.Raw)
	i := slices.IndexFunc(a.tokens, func(t judge.Token) bool { return t.Start <= start && end <= t.End })
	if i < 0 {
		return 0, false // There are no log-probabilities, or the number spans two tokens.
	}
	mass := map[int]float64{}
	for _, candidate := range a.tokens[i].Top {
		// A token may take in the punctuation around its number.
		n, err := strconv.Atoi(strings.Trim(candidate.Text, " \t\r\n:,}"))
		if err == nil && float64(n) >= scale.Min && float64(n) <= scale.Max {
			mass[n] += math.Exp(candidate.LogProb)
		}
	}
	// Where each digit is a token, a 1 beside a high rating is most likely the start of 10.
	if _, whole := mass[10]; !whole && scale.Max == 10 && score.Num > 5 {
		delete(mass, 1)
	}
	var sum, total float64
	for n := int(scale.Min); n <= int(scale.Max); n++ {
		sum += float64(n) * mass[n]
		total += mass[n]
	}
	return sum / total, total > 0
}
