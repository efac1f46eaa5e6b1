package metrics

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type degenerationParams struct {
	wordParams
	NgramSize       int      `json:"ngram_size" min:"2" max:"20" doc:"how many words in a row must recur to count as repetition"`
	FallbackPhrases []string `json:"fallback_phrases" doc:"further stock phrases, as with words.fallback"`
}

func init() {
	define(definition[degenerationParams]{
		Type: "degeneration", Mode: modeHeuristic, Summary: "How far the worst reply loops, repeats the one before or falls back on stock words.",
		Scope: conversation.ScopeConversation, Direction: conversation.LowerIsBetter, Threshold: new(0.2), Algorithm: 2,
		Reads:    transcript.Reply,
		Defaults: degenerationParams{wordParams: defaultWords, NgramSize: 3},
		Build: func(p degenerationParams, s *setup) (scorer, error) {
			if err := lexical.CheckPhrases(p.FallbackPhrases); err != nil {
				return nil, &ParamError{Key: "fallback_phrases", Err: err}
			}
			words := map[string][]string{}
			maps.Copy(words, p.Words)
			words["fallback"] = slices.Concat(words["fallback"], p.FallbackPhrases)
			p.Words = words
			return p.withLexicon(s, wordLists{always: []string{"fallback"}}, func(lexicon *lexical.Lexicon, sub subject) conversation.Result {
				return scoreDegeneration(lexicon, sub, p.NgramSize, *s.Threshold)
			})
		},
	})
}

// decay holds the four terms of one reply, each in 0..1.
type decay struct {
	repetition, overlap, fallback, monotony float64
	fallbackQuote                           string
}

func (d decay) score() float64 { return (d.repetition + d.overlap + d.fallback + d.monotony) / 4 }

// verdict names the largest term.
func (d decay) verdict(reply utterance) Verdict {
	gist := reply.Gist()
	switch max(d.repetition, d.overlap, d.fallback, d.monotony) {
	case d.fallback:
		return offence(reply.turn, "fallback", "a stock fallback", d.fallbackQuote)
	case d.overlap:
		return offence(reply.turn, "repeated", fmt.Sprintf("shares %.0f%% of its words with the reply before", 100*d.overlap), gist)
	case d.repetition:
		return offence(reply.turn, "looping", fmt.Sprintf("%.0f%% of its phrases recur", 100*d.repetition), gist)
	}
	return offence(reply.turn, "monotonous", "a few words make up most of it", gist)
}

func scoreDegeneration(lexicon *lexical.Lexicon, sub subject, ngramSize int, threshold float64) conversation.Result {
	replies := slices.DeleteFunc(utterances(lexicon, sub, conversation.RoleAssistant), func(u utterance) bool { return len(u.Words) == 0 })
	if len(replies) == 0 {
		return skipped("no reply has words outside code blocks")
	}
	var (
		worst, sum            float64
		verdicts              []Verdict
		previous, words, runs lexical.Set
	)
	for _, reply := range replies {
		if reply.afterGap {
			previous = lexical.Set{}
		}
		words, runs = reply.Ngrams(1, words), reply.Ngrams(ngramSize, runs)
		d := decay{
			repetition:    recurringShare(runs),
			overlap:       words.Jaccard(previous),
			monotony:      monotony(words),
			fallbackQuote: reply.Find("fallback"),
		}
		if d.fallbackQuote != "" {
			d.fallback = 1
		}
		if d.score() > threshold {
			verdicts = append(verdicts, d.verdict(reply))
		}
		worst, sum = max(worst, d.score()), sum+d.score()
		previous, words = words, previous
	}
	result := scored(worst, describeOffences(verdicts, "No reply loops, repeats or falls back."), offenceDetails(verdicts))
	note(&result, "mean", sum/float64(len(replies)))
	return result
}

// recurringShare is the share of occurrences whose key occurs more than once.
func recurringShare(ngrams lexical.Set) float64 {
	recurring := 0
	for _, n := range ngrams.Repeats() {
		recurring += n
	}
	return float64(recurring) / float64(max(ngrams.Total(), 1))
}

// monotony is 1 less the words' entropy as a share of the most it could be.
func monotony(words lexical.Set) float64 {
	if words.Len() == words.Total() {
		return 0
	}
	if words.Len() == 1 {
		return 1
	}
	total := float64(words.Total())
	entropy := math.Log2(total)
	for _, n := range words.Repeats() {
		entropy -= float64(n) / total * math.Log2(float64(n))
	}
	return max(0, 1-entropy/math.Log2(float64(words.Len())))
}
