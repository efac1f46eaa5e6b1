package pages

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
)

// directionOf is "rtl" if most words are. Otherwise the browser goes by the
// first letter, which would misread Hebrew that opens with a product's name.
func directionOf(text string) string {
	const enough = 2000
	lead := 0
	for word := range strings.FieldsSeq(text[:min(len(text), enough)]) {
		if at := strings.IndexFunc(word, unicode.IsLetter); at < 0 {
			continue
		} else if letter, _ := bidi.LookupString(word[at:]); letter.Class() == bidi.R || letter.Class() == bidi.AL {
			lead++
		} else {
			lead--
		}
	}
	if lead > 0 {
		return "rtl"
	}
	return "auto"
}

const (
	// A run of base64 is left out from this length after a data URL's head, and from that one anywhere.
	shortestDataURL = 64
	shortestBase64  = 1000
)

var dataURLHead = regexp.MustCompile(`data:([\w.+/-]*)(?:;[\w=.-]+)*;base64,$`)

// withoutBase64 names inline files in place of spelling them out.
func withoutBase64(text string) string {
	var shown strings.Builder
	kept := 0
	for from, to := 0, 0; from < len(text); from, to = to+1, to+1 {
		for to < len(text) && isBase64(text[to]) {
			to++
		}
		if to-from < shortestDataURL {
			continue
		}
		start, kind, run := from, "data", text[from:to]
		if head := dataURLHead.FindStringSubmatch(text[max(kept, from-150):from]); head != nil {
			start, kind = from-len(head[0]), cmp.Or(head[1], kind)
		} else if len(run) < shortestBase64 || !strings.ContainsFunc(run, unicode.IsUpper) || !strings.ContainsFunc(run, unicode.IsLower) {
			continue
		}
		fmt.Fprintf(&shown, "%s[%s, %s bytes]", text[kept:start], kind, count(len(strings.TrimRight(run, "="))*3/4))
		kept = to
	}
	if kept == 0 {
		return text
	}
	return shown.String() + text[kept:]
}

func isBase64(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '+' || c == '/' || c == '='
}
