package step

import (
	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// implausible is more tokens or money than one call takes, and so little that no sum of them overflows.
const implausible = 1e9

// UsageOf builds a Usage, leaving out what is no plausible count or cost.
func UsageOf(input, output, cached, cost literal.Value) conversation.Usage {
	usage := conversation.Usage{InputTokens: tokens(input), OutputTokens: tokens(output), CachedTokens: tokens(cached)}
	if f, ok := cost.Decoded().Float(); ok && f >= 0 && f < implausible {
		usage.Cost = &f
	}
	return usage
}

func tokens(v literal.Value) int64 {
	if n, _ := Count(v); n < implausible {
		return n
	}
	return 0
}
