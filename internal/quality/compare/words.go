package compare

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
)

// Percent never rounds to all or none what is neither.
func Percent(share float64) string {
	switch {
	case share > 1e-9 && share < 0.001:
		return "<0.1%"
	case share < 1-1e-9 && share > 0.999:
		return ">99.9%"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}

// Figure writes what is compared of a side.
func (r Row) Figure(s Side) string {
	if r.ByMean {
		return strconv.FormatFloat(s.Mean.Value, 'g', 3, 64)
	}
	return Percent(s.Rate.Value)
}

// Count is how many results that is of.
func (r Row) Count(s Side) int {
	if r.ByMean {
		return s.Mean.N
	}
	return s.Rate.N
}

// Describe writes a difference with its sign: that of rates in percentage points.
func (r Row) Describe(difference float64) string {
	text := fmt.Sprintf("%.1f pts", 100*math.Abs(difference))
	if r.ByMean {
		text = strconv.FormatFloat(math.Abs(difference), 'g', 2, 64)
	}
	if difference < 0 {
		return "−" + text
	}
	return "+" + text
}

// Sentence says what changed, and why. The sides are named as "in 2.4" and "in 2.3".
func (c Comparison) Sentence(candidate, base string) string {
	w := c.Whole
	figures := fmt.Sprintf("%s fail, against %s %s", w.Figure(w.Candidate), w.Figure(w.Base), base)
	if w.ByMean {
		figures = fmt.Sprintf("the mean is %s, against %s %s", w.Figure(w.Candidate), w.Figure(w.Base), base)
	}
	state := "is " + string(w.Verdict)
	switch {
	case w.ByMean && c.Direction == "":
		state = "has no good or bad end"
	case w.Verdict == Unclear:
		state = "shows no clear change"
	case c.Cause() == ByMix:
		state = "only looks " + string(w.Verdict)
	}
	text := fmt.Sprintf("%s %s %s: %s.", c.Name, state, candidate, figures)
	if len(c.Segments) > 0 {
		s := c.Segments[0]
		opening := "The change lies above all in"
		if s.Verdict != w.Verdict {
			opening = "Yet it is " + string(s.Verdict) + " in"
		}
		text += fmt.Sprintf(" %s %s: %s, against %s.", opening, c.Names.Segment(s.Segment...), s.Figure(s.Candidate), s.Figure(s.Base))
	}
	if m := c.Mix; m != nil {
		verdict := map[Verdict]string{Unclear: "could be noise", Worse: "is worse", Better: "is better"}[m.Verdict]
		text += fmt.Sprintf(" The mix of traffic changed: %s went from %s of it to %s. Like for like the change is %s, which %s.",
			c.Names.Segment(m.Pair), Percent(m.BaseShare), Percent(m.CandidateShare), w.Describe(m.Change), verdict)
	}
	return text
}

// ConversationsURL is the path of the page that lists a row's conversations on one side, the worst first.
func (c Comparison) ConversationsURL(r Row, side filter.Filter) string {
	f := side.With(r.Segment...)
	switch f.Metric = ""; {
	case c.Version != "":
		f.Metric, f.Sort = c.Metric, filter.Worst
		if c.Name != c.Metric {
			f.Name = c.Name
		}
	case c.Metric == TurnErrors:
		f.Show = filter.TurnError
	case c.Metric == ToolErrors && f.Tool != "":
		f.FailedTool = f.Tool
	}
	return "/conversations?" + f.Values().Encode()
}
