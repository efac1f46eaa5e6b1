package pages

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// passage is untrusted text, in runs that are highlighted or not.
type passage struct {
	Runs []run
	// Cut is how many characters were left off its end.
	Cut int
}

type run struct {
	Text string
	// Mark is empty, "passed", "failed" or "found".
	Mark string
}

// quote is text to highlight.
type quote struct{ text, mark string }

func (p passage) Marked() bool {
	return slices.ContainsFunc(p.Runs, func(r run) bool { return r.Mark != "" })
}

// newPassage highlights the first place of each quote. It keeps about limit
// bytes, or as many as it takes to show every quote.
func newPassage(text string, limit int, quotes ...quote) passage {
	type place struct {
		from, to int
		mark     string
	}
	var places []place
	for _, q := range quotes {
		if at := strings.Index(text, q.text); at >= 0 && q.text != "" {
			places, limit = append(places, place{at, at + len(q.text), q.mark}), max(limit, at+len(q.text))
		}
	}
	var p passage
	text, p.Cut = clip(text, limit)

	edges := []int{0, len(text)}
	for _, place := range places {
		edges = append(edges, place.from, place.to)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	for i := 1; i < len(edges); i++ {
		r := run{Text: text[edges[i-1]:edges[i]]}
		for _, place := range places {
			// Where quotes overlap, a failure shows.
			if place.from <= edges[i-1] && edges[i] <= place.to && r.Mark != "failed" {
				r.Mark = place.mark
			}
		}
		p.Runs = append(p.Runs, r)
	}
	return p
}

// searched highlights what a search looked for, whatever its case.
func searched(text, wanted string) passage {
	if text == "" {
		return passage{}
	}
	return newPassage(text, len(text), quote{regexp.MustCompile("(?i)" + regexp.QuoteMeta(wanted)).FindString(text), "found"})
}

// clip cuts text to at most limit bytes, between characters, and counts the characters that it left off.
func clip(text string, limit int) (kept string, cut int) {
	if len(text) <= limit {
		return text, 0
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit], utf8.RuneCountInString(text[limit:])
}
