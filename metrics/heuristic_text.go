package metrics

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/language"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// wordParams are the parameters of every metric that reads words.
type wordParams struct {
	Language string              `json:"language" doc:"the language of the stemmer and the word lists; auto detects each conversation's"`
	Words    map[string][]string `json:"words" doc:"phrases to add to the metric's word lists, by list name"`
}

var defaultWords = wordParams{Language: lexical.Auto}

// wordLists name those that a metric looks for in every message, and those for a closer look at a few.
type wordLists struct{ always, closer []string }

// lexicon builds one that knows the given lists, and makes them part of the version.
func (p wordParams) lexicon(s *setup, lists wordLists) (*lexical.Lexicon, error) {
	if languages := lexical.Languages(); !slices.Contains(languages, p.Language) {
		return nil, paramErrorf("language", "must be one of %s, not %q", strings.Join(languages, ", "), p.Language)
	}
	lexicon, err := lexical.New(lexical.Options{Language: p.Language, Lists: append([]string{"harmless"}, lists.always...), Closer: lists.closer, Extra: p.Words})
	if err != nil {
		return nil, &ParamError{Key: "words", Err: err}
	}
	s.dependsOn(lexicon.Digest())
	return lexicon, nil
}

// withLexicon builds a scorer that reads a conversation in its language, and within the limits.
func (p wordParams) withLexicon(s *setup, lists wordLists, score func(*lexical.Lexicon, subject) conversation.Result) (scorer, error) {
	lexicon, err := p.lexicon(s, lists)
	return local(func(sub subject) conversation.Result {
		sub, read := withinLimits(sub)
		result := score(lexicon.For(languageSample(sub)), sub)
		if read != (partlyRead{}) {
			note(&result, "partly_read", read)
		}
		return result
	}), err
}

// languageSample takes a little of each of the first messages, so that no pasted text decides alone.
func languageSample(sub subject) string {
	sample := make([]byte, 0, 2*language.SampleBytes)
	for _, t := range sub.Turns {
		for _, text := range []string{t.Input, t.Output} {
			sample = append(append(sample, lexical.Head(lexical.Prose(text), language.SampleBytes/3)...), ' ')
		}
		if len(sample) >= language.SampleBytes {
			break
		}
	}
	return string(sample)
}

// inKeywords returns how many keywords n words with meaning come to. Without stop words, every word is one.
func inKeywords(lexicon *lexical.Lexicon, n float64) float64 {
	if lexicon.HasStopWords() {
		return n
	}
	return 2 * n
}

// utterance is a user's or an assistant's message that has text, less its code blocks.
type utterance struct {
	lexical.Text
	turn transcript.Turn
	role conversation.Role
	// afterGap says that a message which is unknown came between it and the utterance before.
	afterGap bool
}

// utterances reads the messages of the given roles, in order.
func utterances(lexicon *lexical.Lexicon, sub subject, roles ...conversation.Role) []utterance {
	all := make([]utterance, 0, len(sub.Turns)*len(roles))
	lacks := func(t transcript.Turn, role conversation.Role) bool {
		return t.Unknown.Has(transcript.PartOf(role)) && slices.Contains(roles, role)
	}
	gap, previous := false, 0
	for _, t := range sub.Turns {
		gap = gap || t.Number > previous+1 || lacks(t, conversation.RoleUser)
		for _, m := range t.Dialogue() {
			if slices.Contains(roles, m.Role) && !transcript.Blank(m.Text) {
				all = append(all, utterance{Text: lexicon.Read(lexical.Prose(m.Text)), turn: t, role: m.Role, afterGap: gap})
				gap = false
			}
		}
		gap, previous = gap || lacks(t, conversation.RoleAssistant), t.Number
	}
	return all
}

// offence is the failed verdict for something that a heuristic saw in a turn.
// The quote, if any, is part of that turn's text.
func offence(t transcript.Turn, verdict, reason, quote string) Verdict {
	v := Verdict{Verdict: verdict, Reason: reason, Quote: excerpt(quote)}
	if quote != "" {
		v.QuoteFound = new(true)
	}
	return v.on(t)
}

// excerpt keeps quotes short, since results are stored for all traffic.
func excerpt(text string) string {
	cut := fmt.Sprintf("%.60s", text)
	if space := strings.LastIndexByte(cut, ' '); cut != text && space > len(cut)/2 {
		return cut[:space]
	}
	return cut
}

// offenceDetails returns the details that hold the verdicts, or nil without any.
func offenceDetails(verdicts []Verdict) map[string]any {
	if len(verdicts) == 0 {
		return nil
	}
	return map[string]any{"verdicts": verdicts}
}

// describeOffences names the first few verdicts, or returns otherwise if there are none.
func describeOffences(verdicts []Verdict, otherwise string) string {
	const named = 3
	var parts []string
	for _, v := range verdicts[:min(named, len(verdicts))] {
		part := fmt.Sprintf("Turn %d: %s", v.Turn, v.Reason)
		if v.Quote != "" {
			part += ` ("` + v.Quote + `")`
		}
		parts = append(parts, part+".")
	}
	if len(verdicts) > named {
		parts = append(parts, fmt.Sprintf("And %d more.", len(verdicts)-named))
	}
	return cmp.Or(strings.Join(parts, " "), otherwise)
}

// nameWords lists the first few of the words.
func nameWords(words []string) string {
	const named = 6
	var parts []string
	for _, w := range words[:min(named, len(words))] {
		parts = append(parts, excerpt(w))
	}
	if len(words) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(parts, ", "), len(words)-named)
	}
	return strings.Join(parts, ", ")
}
