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
	"sync"
)

// Stop is the list of words that are not keywords. Every Lexicon has it.
const Stop = "stop"

// Options say what a Lexicon knows.
type Options struct {
	// Language picks the stemmer and the lists. The default is Auto.
	Language string
	// Lists names the phrase lists to search for. Where two hold the same
	// phrase, the earlier list has it.
	Lists []string
	// Closer names further lists, which only CloserMatches finds. Their words may be common at no cost to Matches.
	Closer []string
	// Extra adds literal phrases to those lists, or to Stop, by list name.
	Extra map[string][]string
}

// Lexicon is a language and a set of phrase lists. It is safe for concurrent use.
type Lexicon struct {
	*vocabulary
	*phraseBook
	language string
	// file names the lists that apply besides those that always do.
	file string
}

// phraseBook is what the Lexicons of all languages share: the phrases of them all.
type phraseBook struct {
	trie
	digest string
	// lexicons makes each language's on first use.
	lexicons map[string]func() *Lexicon
}

// New builds a Lexicon from the embedded lists and o.Extra.
func New(o Options) (*Lexicon, error) {
	chosen := cmp.Or(o.Language, Auto)
	if !slices.Contains(Languages(), chosen) {
		return nil, fmt.Errorf("unknown language %q: use one of %s", chosen, strings.Join(Languages(), ", "))
	}
	names := slices.Concat([]string{Stop}, o.Lists, o.Closer)
	for _, name := range slices.Sorted(maps.Keys(o.Extra)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("unknown word list %q: this metric has %s", name, strings.Join(names, ", "))
		}
	}

	book, digest := &phraseBook{lexicons: map[string]func() *Lexicon{}}, sha256.New()
	fmt.Fprintln(digest, chosen)
	var extraStop []string
	// The user's phrases go in first, so that they can overrule ours.
	for _, name := range names {
		if err := CheckPhrases(o.Extra[name]); err != nil {
			return nil, fmt.Errorf("word list %q: %w", name, err)
		}
		for _, text := range o.Extra[name] {
			p := phrase{words: foldedWords(text)}
			if name == Stop {
				extraStop = append(extraStop, p.words...)
			} else {
				book.insert(&origin{name, "", slices.Contains(o.Closer, name)}, p)
			}
			fmt.Fprintf(digest, "extra %s %q\n", name, p.words)
		}
	}
	for _, name := range names {
		if len(embeddedLists()[name]) == 0 {
			return nil, fmt.Errorf("no embedded word list is named %q", name)
		}
		for _, e := range embeddedLists()[name] {
			fmt.Fprintf(digest, "%s %s %q\n", name, e.language, e.pattern)
			if name == Stop {
				continue
			}
			from := &origin{name, e.language, slices.Contains(o.Closer, name)}
			if appliesInAll(e.language) {
				from.file = ""
			}
			for _, p := range expand(e.pattern) {
				book.insert(from, p)
			}
		}
	}
	book.digest = hex.EncodeToString(digest.Sum(nil))
	for name := range languages {
		book.lexicons[name] = sync.OnceValue(func() *Lexicon {
			return &Lexicon{vocabularyOf(name, extraStop), book, name, fileOf(name)}
		})
	}
	return book.lexicons[chosen](), nil
}

// For returns the Lexicon for the language of a sample of text, or l if its language was chosen.
func (l *Lexicon) For(sample string) *Lexicon {
	if l.language != Auto {
		return l
	}
	return l.lexicons[detect(sample)]()
}

// HasStopWords says whether keywords are the words that carry meaning, and not just all words.
func (l *Lexicon) HasStopWords() bool { return l.file != others && l.language != Auto }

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
