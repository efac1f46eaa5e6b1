package lexical

import (
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/cespare/xxhash/v2"
)

// Key stands for a word or a stem in comparisons. It is a 64-bit hash.
type Key uint64

// Then returns the key of the sequence k, next.
func (k Key) Then(next Key) Key { return (k<<31|k>>33)*0x9E3779B97F4A7C15 + next }

// Form is what is known about one spelling of a word.
type Form struct {
	// Folded is the word without case or apostrophes.
	Folded string
	// Exact is equal for words that fold alike, Stem for those that stem alike.
	Exact, Stem Key
	// Keyword is false for a stop word.
	Keyword bool
	// Paired is true for a piece of a script that is written without spaces.
	Paired bool
	// Figure is true for a word with a digit.
	Figure bool

	spelling string
}

// formCache remembers recent forms, since stemming costs far more than the rest.
// A spelling has one slot and evicts whatever was there, which bounds the memory
// and needs no lock.
type formCache [1 << 15]atomic.Pointer[Form]

// longestWord is the size in bytes past which a word is an id or encoded data,
// and so is neither stemmed nor cached.
const longestWord = 64

func (v *vocabulary) form(spelling string) *Form {
	slot := &v.forms[xxhash.Sum64String(spelling)%uint64(len(v.forms))]
	if f := slot.Load(); f != nil && f.spelling == spelling {
		return f
	}
	spelling = strings.Clone(spelling) // or the cache would keep the whole message alive
	f := &Form{spelling: spelling, Folded: fold(spelling), Paired: strings.ContainsFunc(spelling, isUnspaced)}
	f.Figure = strings.ContainsFunc(spelling, unicode.IsDigit)
	f.Exact = keyOf(f.Folded)
	f.Stem = f.Exact
	f.Keyword = !v.stop[f.Folded] && !isJapaneseGrammar(f.Folded)
	if len(spelling) > longestWord {
		return f
	}
	if !f.Paired && !f.Figure {
		env := snowballstem.NewEnv(f.Folded)
		v.stem(env)
		f.Stem = keyOf(env.Current())
	}
	slot.Store(f)
	return f
}

func keyOf(folded string) Key { return Key(xxhash.Sum64String(folded)) }

// isJapaneseGrammar is true for hiragana alone, which spells particles and endings.
func isJapaneseGrammar(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return !unicode.Is(unicode.Hiragana, r) })
}
