package metrics

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
)

type wordRetentionParams struct {
	wordParams
	TurnsToConsider int `json:"turns_to_consider" min:"1" doc:"how many of the user's first statements supply the terms"`
}

func init() {
	define(definition[wordRetentionParams]{
		Type: "knowledge_retention", Mode: modeHeuristic, Summary: "The share of the terms from the user's first statements that the last reply uses.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 2,
		Defaults: wordRetentionParams{wordParams: defaultWords, TurnsToConsider: 5},
		Build: func(p wordRetentionParams, s *setup) (scorer, error) {
			return p.withLexicon(s, wordLists{always: []string{"request"}}, func(lexicon *lexical.Lexicon, sub subject) conversation.Result {
				return scoreWordRetention(lexicon, sub, p.TurnsToConsider)
			})
		},
	})
}

func scoreWordRetention(lexicon *lexical.Lexicon, sub subject, limit int) conversation.Result {
	replies := utterances(lexicon, sub, conversation.RoleAssistant)
	if len(replies) == 0 {
		return skipped("no reply has text")
	}
	last := replies[len(replies)-1]
	statements := slices.DeleteFunc(utterances(lexicon, sub, conversation.RoleUser), func(u utterance) bool {
		// The last reply cannot retain what was said after it.
		return u.turn.Number > last.turn.Number || u.Asks() || u.Find("request") != ""
	})

	used, terms, kept := last.Keywords(), map[lexical.Key]bool{}, 0
	var verdicts []Verdict
	for _, u := range statements[:min(limit, len(statements))] {
		var missing []string
		for _, w := range u.Words {
			if !isTerm(w) || terms[w.Stem] {
				continue
			}
			terms[w.Stem] = true
			if used.Has(w.Stem) {
				kept++
			} else {
				missing = append(missing, w.Spelling())
			}
		}
		if len(missing) > 0 {
			verdicts = append(verdicts, offence(u.turn, "not_retained", nameWords(missing)+" did not return", ""))
		}
	}
	if len(terms) == 0 {
		return skipped("the user stated no terms to retain")
	}
	reason := fmt.Sprintf("The last reply, in turn %d, uses %d of the user's %d terms. ", last.turn.Number, kept, len(terms))
	return scored(float64(kept)/float64(len(terms)), strings.TrimSpace(reason+describeOffences(verdicts, "")), offenceDetails(verdicts))
}

func isTerm(w lexical.Word) bool {
	const shortest = 4
	return w.Keyword && (w.Paired || utf8.RuneCountInString(w.Folded) >= shortest)
}
