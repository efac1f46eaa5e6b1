package alerts

import (
	"context"
	"errors"
	"math"
	"net/url"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts/rise"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
)

// Change is a rise in a failure rate, as it stood when it fired. It is stored, and eval.alerts reads it.
type Change struct {
	Metric           string  `json:"metric"`
	MetricVersion    string  `json:"metric_version"`
	BaseVersion      string  `json:"base_version,omitempty"`
	CandidateVersion string  `json:"candidate_version,omitempty"`
	Base             float64 `json:"base"`
	Candidate        float64 `json:"candidate"`
	BaseN            int     `json:"base_n"`
	CandidateN       int     `json:"candidate_n"`
	// Healthy is the highest rate that counts as a recovery, and RateAfter the one that did.
	Healthy   float64  `json:"healthy"`
	RateAfter *float64 `json:"rate_after,omitempty"`

	// BaseFilter is nil if there was nothing before a limit was passed.
	BaseFilter      *filter.Filter `json:"base_filter,omitempty"`
	CandidateFilter filter.Filter  `json:"candidate_filter"`

	Segment          map[string]string `json:"segment"`
	SegmentBase      float64           `json:"segment_base"`
	SegmentCandidate float64           `json:"segment_candidate"`
	SegmentErased    bool              `json:"segment_erased,omitempty"`
	// ByMix names a dimension whose shares have changed, if that is all that has.
	ByMix string `json:"by_mix,omitempty"`
}

// mostCompared bounds the conversations of a comparison's base.
const mostCompared = 50_000

func (w *watch) changeOf(r *rise.Rise, app appResults, from time.Time) *Change {
	c := &Change{
		Metric: w.Metric, MetricVersion: app.metricVersion, BaseVersion: r.Previous, CandidateVersion: r.Version, Segment: map[string]string{},
		Base: r.Base.Value, Candidate: r.Now.Value, BaseN: r.BaseConversations, CandidateN: r.Conversations, Healthy: r.Healthy,
	}
	base := w.Filter
	base.App = app.name
	// Other versions in the base would only blur the segment with faults of their own.
	if version, ok := app.Within(r); ok && r.Version == "" && len(app.releases) > 1 {
		base.Version = version
	}
	c.CandidateFilter = base
	if c.CandidateFilter.From = stamp(from); r.Version != "" {
		base.Version, c.CandidateFilter.Version = r.Previous, r.Version
	} else {
		base.To = stamp(from)
	}
	if start, ok := app.BaseFrom(r, mostCompared); ok && (r.Version != "" || stamp(start) < base.To) {
		base.From, c.BaseFilter = stamp(start), &base
	}
	return c
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// explain finds the segment, and returns its evidence, less what trying so many is worth.
func (c *Change) explain(ctx context.Context, tx db.Reader) (evidence float64, err error) {
	if c.BaseFilter == nil {
		return 0, nil
	}
	base, candidate := *c.BaseFilter, c.CandidateFilter
	base.MetricVersion, candidate.MetricVersion = c.MetricVersion, c.MetricVersion
	found, err := compare.Run(ctx, tx, c.Metric, base, candidate)
	if _, refused := errors.AsType[compare.Refusal](err); refused || errors.Is(err, rollup.ErrTooMuch) {
		return 0, nil // an alert without a segment is better than none
	} else if err != nil {
		return 0, err
	}
	comparison := found[0]
	if comparison.Cause() == compare.ByMix {
		c.ByMix, _ = dimension.Split(comparison.Mix.Pair)
	}
	if len(comparison.Segments) == 0 || comparison.Segments[0].Verdict != compare.Worse || comparison.Segments[0].ByMean {
		return 0, nil
	}
	row := comparison.Segments[0]
	for _, pair := range row.Segment {
		name, value := dimension.Split(pair)
		c.Segment[name] = value
	}
	b, a := row.Compared()
	c.SegmentBase, c.SegmentCandidate = b.Value, a.Value
	return rise.Evidence(rise.RateOf(b), rise.RateOf(a)) - math.Log(float64(2*comparison.Tried)), nil
}

func (a Alert) rateAfter() *float64 {
	if a.Change == nil {
		return nil
	}
	return a.Change.RateAfter
}

// candidate is the traffic of the alert's time.
func (a Alert) candidate() filter.Filter {
	f := a.Change.CandidateFilter
	if a.ResolvedAt != nil && stamp(a.ResolvedAt.Add(time.Second)) > f.From {
		f.To = stamp(a.ResolvedAt.Add(time.Second))
	}
	return f
}

// failures is the failed conversations of the segment.
func (a Alert) failures() filter.Filter {
	f := a.candidate()
	for name, value := range a.Change.Segment {
		f = f.With(dimension.Pair(name, value))
	}
	f.Metric, f.Show, f.Sort = a.Change.Metric, filter.ScoreFailed, filter.Worst
	return f
}

// ConversationsPath leads to the failures of an alert that has a Change.
func (a Alert) ConversationsPath() string { return "/conversations?" + a.failures().Values().Encode() }

// ComparisonPath leads to its comparison.
func (a Alert) ComparisonPath() string {
	c := a.Change
	if c.BaseFilter == nil {
		return a.ConversationsPath()
	}
	return compare.Request{Metric: c.Metric, Base: *c.BaseFilter, Candidate: a.candidate()}.Path()
}

// examples returns the three worst failures. A quote is the turn that was scored, or a conversation's last.
func (a Alert) examples(ctx context.Context, tx db.Reader, publicURL string, quote bool) (examples []Example, err error) {
	matches, err := filterdb.Select(ctx, tx, a.failures(), 3)
	if err != nil {
		return nil, err
	}
	for _, m := range matches {
		e := Example{URL: link(publicURL+pathOf(m), a.Project)}
		if quote {
			err := tx.QueryRow(ctx, `
				SELECT coalesce(min(input), ''), coalesce(min(output), '') FROM eval.turns WHERE project = $1 AND id = (
					SELECT turn_id FROM evaluator.scores WHERE (conversation_id = $2 OR subject_id = $3) AND project = $1 AND metric = $4 AND is_current
					AND NOT passed AND started_at <= $5 ORDER BY started_at DESC LIMIT 1)`,
				tx.Project, m.ConversationID, m.SubjectID, a.Change.Metric, m.At).Scan(&e.Input, &e.Output)
			if err != nil {
				return nil, db.Wrap("quote an example", err)
			}
			e.Input, e.Output = clip(e.Input, longestQuote), clip(e.Output, longestQuote)
		}
		examples = append(examples, e)
	}
	return examples, nil
}

func pathOf(m filterdb.Match) string {
	switch id := m.ConversationID; {
	case id == "":
		return "/turns/" + m.SubjectID
	case strings.Trim(id, ".") == "" || strings.ContainsAny(id, `/\`): // a browser would resolve these in a path
		return "/conversations/?" + url.Values{"id": {id}, "batch": {m.BatchID}}.Encode()
	default:
		return "/conversations/" + url.PathEscape(id) + "?" + url.Values{"batch": {m.BatchID}}.Encode()
	}
}
