package filter

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	accents = "[\u0300-\u036f]*"
	spaces  = "[\t-\r \u0085\u00a0\u2000-\u200a\u2028\u2029\u202f\u3000]+"
)

// alike has, for a plain character, the others that a reader takes for it.
var alike = sync.OnceValue(func() map[rune]string {
	others := map[rune]string{'\'': "‘’ʼ′", '"': "“”„″", '-': "‐‑–—−", 'i': "ı"}
	// The Latin and Greek letters with accents.
	for _, block := range [][2]rune{{0xc0, 0x24f}, {0x386, 0x3ce}, {0x1e00, 0x1fff}} {
		for r := block[0]; r <= block[1]; r++ {
			if parts := []rune(norm.NFD.String(string(r))); len(parts) > 1 && unicode.IsLetter(r) {
				others[unicode.ToLower(parts[0])] += string(r)
			}
		}
	}
	return others
})

var plainOf = sync.OnceValue(func() map[rune]rune {
	plain := map[rune]rune{}
	for r, others := range alike() {
		for _, other := range others {
			plain[other] = r
		}
	}
	return plain
})

// Pattern returns a regular expression that finds a phrase whatever its case,
// accents, quotation marks, dashes and white space. Go and Postgres read it
// alike, and it names every character, so the database's locale has no say.
func Pattern(phrase string) string {
	var words []string
	for word := range strings.FieldsSeq(norm.NFC.String(cases.Fold().String(phrase))) {
		var pattern strings.Builder
		for _, r := range word {
			pattern.WriteString(anyForm(r))
		}
		// Folding has made ss of ß.
		ss := anyForm('s') + anyForm('s')
		words = append(words, strings.ReplaceAll(pattern.String(), ss, "(?:"+ss+"|[ßẞ])"))
	}
	return strings.Join(words, spaces)
}

func anyForm(r rune) string {
	if plain, ok := plainOf()[r]; ok {
		r = plain
	}
	forms := string(r) + alike()[r]
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		forms += string(other)
	}
	switch {
	case forms == string(r):
		return regexp.QuoteMeta(forms)
	case unicode.IsLetter(r):
		return "[" + forms + "]" + accents
	}
	return "[" + forms + "]"
}
