package figures

import (
	"math"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	// A whole number under smallLimit, with no currency or month, is a count or a
	// duration, such as a bot may rightly know without a source.
	smallLimit = 100
	// operands is how many of the latest amounts a reply may be calculating with.
	operands = 24
	// summands is how many it may be adding two of, as with the fares of a long list of flights.
	summands = 512
)

// Evidence holds the figures that a conversation has brought up. The zero Evidence has none.
type Evidence struct {
	known   map[int64]bool // in hundredths
	amounts []float64
	// offered holds the small numbers in the sources of the coming reply.
	offered []float64
}

func hundredths(v float64) int64 { return int64(math.Round(math.Mod(v, 1e15) * 100)) }

func (e *Evidence) has(v float64) bool { return e.known[hundredths(v)] }

func (e *Evidence) know(values ...float64) {
	if e.known == nil {
		e.known = map[int64]bool{}
	}
	for _, v := range values {
		e.known[hundredths(v)] = true
	}
}

// Add takes in the figures of a message.
func (e *Evidence) Add(text string) { e.add(text, false) }

// AddSource takes in those of a tool's result or a passage, which the next reply should draw on.
func (e *Evidence) AddSource(text string) { e.add(text, true) }

func (e *Evidence) add(text string, source bool) {
	for f := range scan(text) {
		values := f.values()
		v := values[0]
		if source && !f.joined && isSmall(v) && len(e.offered) < operands {
			e.offered = append(e.offered, v)
		}
		e.know(v)
		if len(f.groups) > 1 {
			e.know(values[1], math.Round(values[1]), math.Round(values[1]*10)/10, values[1]*100) // rounded, or as a percentage
			e.know(f.groups...)
		}
		if f.month > 0 {
			e.know(float64(f.month))
		}
		switch {
		case f.joined && v > 12 && v < 24 && strings.HasPrefix(text[f.To:], ":"):
			e.know(v - 12)
		case v >= 1e9 && v < 4e9:
			e.knowDate(time.Unix(int64(v), 0))
		case v >= 1e12 && v < 4e12:
			e.knowDate(time.UnixMilli(int64(v)))
		}
		if v >= 1e6 {
			e.know(math.Mod(v, 1e4)) // "the card ending in"
		}
		if !f.joined && f.month == 0 {
			e.note(v)
		}
	}
}

func (e *Evidence) note(amount float64) {
	e.amounts = append(e.amounts[max(0, len(e.amounts)-summands+1):], amount)
}

func (e *Evidence) knowDate(t time.Time) {
	t = t.UTC()
	e.know(float64(t.Month()), float64(t.Day()), float64(t.Hour()), float64(t.Hour()%12), float64(t.Minute()))
}

// Unsupported returns the first figure of a reply that nothing bears out, with
// the word or sign that it is written with, or "". It forgets which texts were sources.
func (e *Evidence) Unsupported(reply string) string {
	all := slices.Collect(scan(reply))
	// A small number is wrong only where it stands in place of one that a source gave.
	passedOver := slices.ContainsFunc(e.offered, func(v float64) bool {
		return !slices.ContainsFunc(all, func(f Figure) bool { return f.whole == v })
	})
	e.offered = e.offered[:0]
	for _, f := range all { // A reply may show its working.
		if v := f.values()[0]; !f.joined && f.month == 0 && e.has(v) {
			e.note(v)
		}
	}
	for i, f := range all {
		v := f.values()[0]
		specific := f.month > 0 || f.joined || v >= smallLimit || len(f.groups) > 1 || hasUnit(reply, f) || passedOver && isSmall(v)
		if !specific || isYear(f) || isIdiom(reply, f) || isListMarker(reply, f) || isRange(all[max(0, i-1):i+1], reply) || isRange(all[i:], reply) {
			continue
		}
		if !e.supports(f) {
			return quote(reply, f)
		}
		e.note(v)
	}
	return ""
}

func (e *Evidence) supports(f Figure) bool {
	if f.month > 0 {
		return e.has(f.whole) && e.has(float64(f.month))
	}
	if len(f.groups) > 1 && !slices.ContainsFunc(f.groups, func(g float64) bool { return g == 0 || !e.has(g) }) {
		return true // a date with dots, or a list
	}
	for _, v := range f.values() {
		if v == 0 || e.has(v) || !f.joined && (v*100 >= smallLimit && e.has(v*100) || e.calculates(v)) { // APIs count in cents
			return true
		}
	}
	return false
}

// calculates says whether v is the sum, difference, product, quotient or percentage
// of two recent amounts, or the total of a run of them.
func (e *Evidence) calculates(v float64) bool {
	is := func(x float64) bool { return math.Abs(x-v) < 0.006 }
	latest := e.amounts[max(0, len(e.amounts)-operands):]
	if len(latest) < len(e.amounts) && slices.ContainsFunc(e.amounts, func(a float64) bool { return a < v && e.has(v-a) }) {
		return true
	}
	for i, a := range latest {
		total := a
		for _, b := range latest[i+1:] {
			total += b
			if is(total) || is(a+b) || is(math.Abs(a-b)) || is(a*b) || is(a/b) || is(b/a) || is(a*b/100) || is(a-a*b/100) || is(b-a*b/100) {
				return true
			}
		}
	}
	return false
}

// isSmall leaves out one and two, which a reply can count for itself.
func isSmall(v float64) bool { return v > 2 && v < smallLimit && v == math.Trunc(v) }

func isYear(f Figure) bool { return len(f.groups) == 1 && f.whole >= 2000 && f.whole < 2050 }

// isIdiom is true of figures that are ways of speaking.
func isIdiom(text string, f Figure) bool {
	return slices.ContainsFunc([]string{"24/7", "100%", "1/2"}, func(idiom string) bool {
		return strings.HasPrefix(text[f.From:], idiom) || strings.HasSuffix(text[:f.To], idiom)
	})
}

func isListMarker(text string, f Figure) bool {
	before := strings.TrimRight(text[:f.From], " *#(")
	return f.whole < smallLimit && len(f.groups) == 1 && f.month == 0 && (before == "" || strings.HasSuffix(before, "\n")) &&
		(strings.HasPrefix(text[f.To:], ". ") || strings.HasPrefix(text[f.To:], ")"))
}

// isRange says whether the figures begin with an estimate such as "3-5" or "3 to 5".
func isRange(fs []Figure, text string) bool {
	if len(fs) < 2 {
		return false
	}
	const longestJoint = len(" bis ")
	low, high := fs[0], fs[1]
	joint := text[low.To:high.From]
	inDate := strings.HasSuffix(text[:low.From], "-") || strings.ContainsAny(joint, ":/月時")
	return low.whole < high.whole && high.whole < smallLimit && low.month+high.month == 0 && len(joint) <= longestJoint && !inDate
}

// hasUnit says whether the figure is money or a percentage.
func hasUnit(text string, f Figure) bool {
	previous, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text[:f.From], " \u00a0"))
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(text[f.To:], " \u00a0\u202f"))
	return unicode.Is(unicode.Sc, previous) || unicode.Is(unicode.Sc, next) || strings.ContainsRune("%％円元", next)
}

// quote widens a figure to the words on either side, so that a reader can find it.
func quote(text string, f Figure) string {
	const reach = 14
	from, to := f.From, f.To
	if i := strings.IndexByte(text[max(0, from-reach):from], ' '); i >= 0 {
		from = max(0, from-reach) + i + 1
	}
	if end := min(len(text), to+reach); end == len(text) {
		to = end
	} else if i := strings.LastIndexByte(text[to:end], ' '); i >= 0 {
		to += i
	}
	from += strings.LastIndexByte(text[from:f.From], '\n') + 1
	line, _, _ := strings.Cut(text[from:to], "\n")
	return strings.TrimRight(line, ".,!?。")
}
