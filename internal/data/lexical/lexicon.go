// Package lexical reads text for the metrics that have no judge: it cuts text
// into words and sentences, folds and stems the words, and finds the phrases of
// the embedded word lists. All work is linear in the length of the text.
package lexical

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Stop is the list of words that are not keywords. Every Lexicon has it.
const Stop = "stop"

// Options say what a Lexicon knows.
type Options struct {
	// Language picks the stemmer and the stop words. The default is English.
	Language string
	// Lists names the phrase lists to search for. Where two hold the same
	// phrase, the earlier list has it.
	Lists []string
	// Extra adds literal phrases to those lists, or to Stop, by list name.
	Extra map[string][]string
}

// Lexicon is a language and a set of phrase lists. It is safe for concurrent use.
type Lexicon struct {
	*vocabulary
	phrases node
	// firstWords rules out most words as the start of a phrase, far faster than the trie.
	firstWords [1 << 13]bool
	digest     string
}

// New builds a Lexicon from the embedded lists and o.Extra.
func New(o Options) (*Lexicon, error) {
	language := cmp.Or(o.Language, DefaultLanguage)
	l := &Lexicon{vocabulary: &vocabulary{stem: stemmers[language], stop: map[string]bool{}}}
	if l.stem == nil {
		return nil, fmt.Errorf("unknown language %q: use one of %s", language, strings.Join(Languages(), ", "))
	}
	names := append([]string{Stop}, o.Lists...)
	for _, name := range slices.Sorted(maps.Keys(o.Extra)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("unknown word list %q: this metric has %s", name, strings.Join(names, ", "))
		}
	}

	digest := sha256.New()
	fmt.Fprintln(digest, language)
	// The user's phrases go in first, so that they can overrule ours.
	for _, name := range names {
		if err := CheckPhrases(o.Extra[name]); err != nil {
			return nil, fmt.Errorf("word list %q: %w", name, err)
		}
		for _, text := range o.Extra[name] {
			p := phrase{words: foldedWords(text)}
			l.add(name, p)
			fmt.Fprintf(digest, "extra %s %q\n", name, p.words)
		}
	}
	for _, name := range names {
		patterns := embedded(name, language)
		if len(patterns) == 0 {
			return nil, fmt.Errorf("no embedded word list is named %q", name)
		}
		for _, pattern := range patterns {
			for _, p := range expand(pattern) {
				l.add(name, p)
			}
			fmt.Fprintf(digest, "%s %q\n", name, pattern)
		}
	}
	for key := range l.phrases.next {
		l.firstWords[key%Key(len(l.firstWords))] = true
	}
	if len(o.Extra[Stop]) == 0 {
		shared, _ := vocabularies.LoadOrStore(language, l.vocabulary)
		l.vocabulary = shared.(*vocabulary)
	}
	l.digest = hex.EncodeToString(digest.Sum(nil))
	return l, nil
}

// CheckPhrases rejects a phrase that could never be found.
func CheckPhrases(phrases []string) error {
	for _, text := range phrases {
		if len(foldedWords(text)) == 0 {
			return fmt.Errorf("%q holds no word", text)
		}
	}
	return nil
}

// Digest changes whenever the language or an entry of the lexicon's lists does.
func (l *Lexicon) Digest() string { return l.digest }

func (l *Lexicon) add(list string, p phrase) {
	if list != Stop {
		l.phrases.insert(list, p)
		return
	}
	for _, word := range p.words {
		l.stop[word] = true
	}
}
