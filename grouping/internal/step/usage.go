package step

import (
	"math"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/literal"
)

// UsageOf builds a Usage, leaving out what is no count or no plausible cost.
func UsageOf(input, output, cached, cost literal.Value) conversation.Usage {
	const dearest = 1e9
	var usage conversation.Usage
	usage.InputTokens, _ = Count(input)
	usage.OutputTokens, _ = Count(output)
	usage.CachedTokens, _ = Count(cached)
	if f, ok := cost.Decoded().Float(); ok && f >= 0 && f < dearest {
		usage.Cost = &f
	}
	return usage
}

// Sum adds two usages. A count that would overflow stays at its maximum.
func Sum(a, b conversation.Usage) conversation.Usage {
	sum := a.Plus(b)
	for _, count := range []*int64{&sum.InputTokens, &sum.OutputTokens, &sum.CachedTokens} {
		if *count < 0 {
			*count = math.MaxInt64
		}
	}
	return sum
}
