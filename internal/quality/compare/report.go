package compare

import (
	"fmt"
	"net/url"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
)

// Request is a comparison as a command, a page or the API is asked for it.
type Request struct {
	Metric          string
	Base, Candidate filter.Filter
}

// ParseRequest reads each side as [filter.Parse] does. Its error is a Refusal.
func ParseRequest(metric, base, candidate string) (r Request, err error) {
	r.Metric = metric
	if r.Base, err = filter.Parse(base); err != nil {
		return r, Refusal(fmt.Sprint("base: ", err))
	}
	if r.Candidate, err = filter.Parse(candidate); err != nil {
		return r, Refusal(fmt.Sprint("candidate: ", err))
	}
	if r.Base.String() == r.Candidate.String() {
		return r, Refusal("base and candidate must be two different filters, such as version=2.3 and version=2.4")
	}
	return r, nil
}

// Path is that of the page which shows the comparison.
func (r Request) Path() string {
	return "/compare?" + url.Values{"metric": {r.Metric}, "base": {r.Base.String()}, "candidate": {r.Candidate.String()}}.Encode()
}

// Line is a row as the command and the API give it. What is not known is null.
type Line struct {
	Metric  string            `json:"metric"`
	Segment map[string]string `json:"segment"`
	// Base and Candidate are failure rates. Without any, the counts and the interval are those of the means.
	Base       *float64 `json:"base"`
	Candidate  *float64 `json:"candidate"`
	BaseN      int      `json:"base_n"`
	CandidateN int      `json:"candidate_n"`
	Low        float64  `json:"low"`
	High       float64  `json:"high"`
	Verdict    Verdict  `json:"verdict"`

	BaseMean      *float64 `json:"base_mean"`
	CandidateMean *float64 `json:"candidate_mean"`
	SegmentName   string   `json:"segment_name"`
	Name          string   `json:"name"`
	MetricVersion string   `json:"metric_version"`
	New           bool     `json:"new"`
	Conversations string   `json:"conversations"`
	// These are on the row of the whole.
	Cause   string   `json:"cause,omitempty"`
	Mix     *MixLine `json:"mix,omitempty"`
	Summary string   `json:"summary,omitempty"`
}

// MixLine is a Mix as the command and the API give it.
type MixLine struct {
	Dimension      string  `json:"dimension"`
	Value          string  `json:"value"`
	BaseShare      float64 `json:"base_share"`
	CandidateShare float64 `json:"candidate_share"`
	Change         float64 `json:"change"`
	Low            float64 `json:"low"`
	High           float64 `json:"high"`
	Verdict        Verdict `json:"verdict"`
}

// Lines returns the whole of each comparison, followed by its segments.
func Lines(all []Comparison, candidate filter.Filter) (lines []Line) {
	for _, c := range all {
		whole := c.line(c.Whole, candidate)
		whole.Cause, whole.Summary = c.Cause(), c.Sentence("in the candidate", "in the base")
		if m := c.Mix; m != nil {
			name, value := dimension.Split(m.Pair)
			whole.Mix = &MixLine{name, value, m.BaseShare, m.CandidateShare, m.Change, m.Low, m.High, m.Verdict}
		}
		lines = append(lines, whole)
		for _, segment := range c.Segments {
			lines = append(lines, c.line(segment, candidate))
		}
	}
	return lines
}

func (c Comparison) line(r Row, candidate filter.Filter) Line {
	l := Line{
		Metric: c.Metric, Segment: map[string]string{}, Base: r.Base.Rate.known(), Candidate: r.Candidate.Rate.known(),
		BaseN: r.Count(r.Base), CandidateN: r.Count(r.Candidate), Low: r.Low, High: r.High, Verdict: r.Verdict,
		BaseMean: r.Base.Mean.known(), CandidateMean: r.Candidate.Mean.known(),
		SegmentName: c.Names.Segment(r.Segment...), Name: c.Name, MetricVersion: c.Version, New: r.New, Conversations: c.ConversationsURL(r, candidate),
	}
	for _, pair := range r.Segment {
		name, value := dimension.Split(pair)
		l.Segment[name] = value
	}
	return l
}

func (e Estimate) known() *float64 {
	if e.N == 0 {
		return nil
	}
	return &e.Value
}
