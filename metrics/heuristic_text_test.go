package metrics

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

var heuristicTypes = []string{"non_answer", "degeneration", "coherence", "user_frustration", "goal_completion", "knowledge_retention"}

func heuristic(t testing.TB, typ string) Metric {
	t.Helper()
	return mustBuild(t, spec{"type": typ, "mode": "heuristic"}, Env{})
}

// exchange makes a batch from texts that alternate, the user's first.
func exchange(texts ...string) conversation.Batch {
	lines := make([]string, len(texts))
	for i, text := range texts {
		lines[i] = []string{"user: ", "assistant: "}[i%2] + text
	}
	return chat(lines...)
}

// wantOffences compares the verdicts with a text such as "1 drift, 3 retraction".
func wantOffences(t *testing.T, r conversation.Result, want string) {
	t.Helper()
	verdicts, _ := r.Details["verdicts"].([]Verdict)
	var got []string
	for _, v := range verdicts {
		got = append(got, fmt.Sprint(v.Turn, " ", v.Verdict))
	}
	if strings.Join(got, ", ") != want {
		t.Errorf("verdicts are %q (%s), want %q", got, r.Reason, want)
	}
}

// supportChat has questions of about 100 bytes and replies of about 400.
func supportChat(random *rand.Rand, turns int) conversation.Batch {
	common := strings.Fields("I you the a to of and is it your we can for that will have not with this on be if sorry please thanks has been")
	topical := strings.Fields(`order refund parcel delivery address payment invoice account password booking confirmed cancelled arrive
		tracking number warehouse courier Tuesday Friday returned label subscription renewal discount voucher warranty replacement
		damaged missing charged twice settings email business days usually takes policy eligible within purchase receipt 14 2041`)
	text := func(size int) string {
		var b strings.Builder
		for b.Len() < size {
			words := [][]string{common, topical}[random.IntN(2)]
			b.WriteString(words[random.IntN(len(words))])
			b.WriteString([]string{". ", ", ", "? ", " "}[min(3, random.IntN(20))])
		}
		return b.String()
	}
	b := conversation.Batch{Goal: "Confirm the refund for the damaged parcel"}
	for i := range turns {
		b.Turns = append(b.Turns, conversation.Turn{
			Root: conversation.SpanRef{TraceID: fmt.Sprint("trace", i+1), SpanID: fmt.Sprint("span", i+1)}, Input: text(100), Output: text(400),
		})
	}
	return b
}

func TestHeuristicVerdictsPointAtTheirTurns(t *testing.T) {
	b := supportChat(rand.New(rand.NewPCG(1, 1)), 2)
	b.Turns[1].Input = "My allotment flooded, you idiot."
	b.Turns[1].Output = "I was wrong, I don't know the answer about the refund."
	for _, typ := range heuristicTypes {
		m, subject := heuristic(t, typ), b
		if m.Info().Scope == conversation.ScopeTurn {
			subject.Turns = b.Turns[1:]
		}
		verdicts, _ := onlyResult(t, m, subject).Details["verdicts"].([]Verdict)
		if len(verdicts) == 0 {
			t.Errorf("%s gave no verdict", typ)
		}
		for _, v := range verdicts {
			turn := subject.Turns[v.Turn-1]
			if v.Passed || v.TraceID != turn.Root.TraceID || v.SpanID != turn.Root.SpanID || !strings.Contains(turn.Input+turn.Output, v.Quote) {
				t.Errorf("%s: %+v does not fit its turn", typ, v)
			}
		}
	}
}

func TestHeuristicWordsChangeScoreAndVersion(t *testing.T) {
	b := exchange("You toaster.")
	plain := heuristic(t, "user_frustration")
	extended := mustBuild(t, spec{"type": "user_frustration", "mode": "heuristic", "words": spec{"insult": []any{"toaster"}}}, Env{})
	wantScore(t, onlyResult(t, plain, b), 0)
	wantScore(t, onlyResult(t, extended, b), 0.6)
	if plain.Info().Version == extended.Info().Version {
		t.Error("the version ignores the word lists")
	}
}

func TestHeuristicParameterFaultsNameTheirKey(t *testing.T) {
	for key, value := range map[string]any{"language": "elvish", "words": spec{"insult": []any{"x"}}, "ngram_size": 1, "fallback_phrases": []any{"?"}} {
		_, err := New(spec{"type": "degeneration", key: value}, Env{})
		if fault, ok := errors.AsType[*ParamError](err); !ok || fault.Key != key {
			t.Errorf("%s: error = %v", key, err)
		}
	}
}

func TestHeuristicsAreRepeatableAndBriefUnderConcurrentUse(t *testing.T) {
	for _, typ := range heuristicTypes {
		m, b := heuristic(t, typ), supportChat(rand.New(rand.NewPCG(2, 2)), 200)
		if m.Info().Scope == conversation.ScopeTurn {
			b.Turns = b.Turns[:1]
		}
		results := make([][]conversation.Result, 4)
		var workers sync.WaitGroup
		for i := range results {
			workers.Go(func() { results[i], _ = m.Evaluate(t.Context(), b) })
		}
		workers.Wait()
		for _, r := range results {
			if !reflect.DeepEqual(r, results[0]) || r[0].Status == conversation.StatusError || len(r[0].Reason) > 500 {
				t.Errorf("%s gave %+v and %+v", typ, r, results[0])
			}
		}
	}
}

func FuzzHeuristics(f *testing.F) {
	var all []Metric
	for _, typ := range heuristicTypes {
		all = append(all, heuristic(f, typ))
	}
	f.Add("WHAT THE?!", "```\nI can't help", "1. 予約\n- \n* the")
	f.Add("👍", "\xff", "\n")
	f.Fuzz(func(t *testing.T, input, output, goal string) {
		for _, m := range all {
			b := conversation.Batch{Goal: goal, Turns: []conversation.Turn{{Input: input, Output: output}, {Input: output, Output: input}}}
			if m.Info().Scope == conversation.ScopeTurn {
				b.Turns = b.Turns[:1]
			}
			if r := onlyResult(t, m, b); r.Status == conversation.StatusError {
				t.Errorf("%s: %s", m.Info().Name, r.Reason)
			}
		}
	})
}

func defaultSuite(b *testing.B) []Metric {
	b.Helper()
	return each(Default(false), func(s spec) Metric { return mustBuild(b, s, Env{}) })
}

func scoreWith(b *testing.B, suite []Metric, batch conversation.Batch) {
	for _, m := range suite {
		if m.Info().Scope == conversation.ScopeConversation {
			onlyResult(b, m, batch)
			continue
		}
		for j := range batch.Turns {
			onlyResult(b, m, conversation.Batch{Turns: batch.Turns[j : j+1]})
		}
	}
}

// BenchmarkDefaultHeuristics scores whole conversations with the default suite.
// The longer ones show that the cost of a turn stays level.
func BenchmarkDefaultHeuristics(b *testing.B) {
	suite := defaultSuite(b)
	for _, turns := range []int{8, 500} {
		b.Run(fmt.Sprint(turns, "_turns"), func(b *testing.B) {
			random, batches := rand.New(rand.NewPCG(3, 3)), make([]conversation.Batch, 32)
			for i := range batches {
				batches[i] = supportChat(random, turns)
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				scoreWith(b, suite, batches[i%len(batches)])
			}
		})
	}
}
