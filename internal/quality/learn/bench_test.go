package learn

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/outcomes"
)

// fullChats have six turns and 400 words, drawn from 30,000 by Zipf's law.
func fullChats(seed uint64, n int) []Example {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(seed, 1)), 1.1, 2, 30_000)
	words := func(count int) string {
		var text strings.Builder
		for range count {
			text.WriteString("wo" + strconv.FormatUint(zipf.Uint64(), 36) + " ")
		}
		return text.String()
	}
	examples := examplesOf(outcomes.English.Chats(seed, n))
	for i, e := range examples {
		for range 4 {
			e.Turns = append([]conversation.Turn{{Input: words(20), Output: words(75)}}, e.Turns...)
		}
		examples[i] = e
	}
	return examples
}

func BenchmarkTrain10000(b *testing.B) {
	examples := fullChats(1, 10_000)
	for b.Loop() {
		train(b, examples)
	}
}

func BenchmarkScore(b *testing.B) {
	m, _ := train(b, fullChats(1, 500))
	metric, unseen := metricOf(b, m), fullChats(2, 2000)
	for i := 0; b.Loop(); i++ {
		result(b, metric, unseen[i%len(unseen)].Batch)
	}
}
