package pages

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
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
type quote struct {
	text, mark string
	// from is where it most likely comes from, should several texts of a turn hold it.
	from source
}

// source is a part of a turn.
type source int

const (
	fromReply source = iota
	fromUser
	fromExtras
)

// Dir is the direction in which it is read.
func (p passage) Dir() string { return directionOf(p.plain()) }

func (p passage) plain() string {
	var text strings.Builder
	for _, r := range p.Runs {
		text.WriteString(r.Text)
	}
	return text.String()
}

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
	text = withoutBase64(text)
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

// phrase is what a search looked for. The zero phrase is found nowhere.
type phrase struct{ pattern *regexp.Regexp }

func newPhrase(wanted string) phrase {
	if wanted = strings.TrimSpace(wanted); wanted == "" || (filter.Filter{Text: wanted}).Check() != nil {
		return phrase{}
	}
	return phrase{regexp.MustCompile(filter.Pattern(wanted))}
}

// in returns the phrase as a text spells it.
func (p phrase) in(text string) []quote {
	if p.pattern == nil {
		return nil
	}
	return []quote{{text: p.pattern.FindString(text), mark: "found"}}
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
