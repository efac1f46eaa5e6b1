package pages

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

type compareView struct {
	Menus           []menu
	Base, Candidate string
	// Keys are those that a side can have.
	Keys []string
	// Fault says why nothing was compared.
	Fault       string
	Comparisons []comparison
	SwapURL     string
}

type comparison struct {
	compare.Comparison
	Said, Trend string
	Rows        []comparedRow
}

type comparedRow struct {
	compare.Row
	Name, BaseURL, URL string
	// The interval, the change and no change, in percent of the width.
	Left, Right, At, Zero float64
}

func (s *site) compare(r *http.Request, read reader) (page, error) {
	ctx, query := r.Context(), r.URL.Query()
	if err := onlyKeys(query, "metric", "base", "candidate"); err != nil {
		return page{}, err
	}
	choices, err := read.FilterChoices(ctx)
	if err != nil {
		return page{}, err
	}
	v := compareView{
		Menus: []menu{openMenu("metric", "Metric", "All metrics", slices.Concat(choices.Metrics, compare.BuiltIn), query.Get("metric"))},
		Base:  query.Get("base"), Candidate: query.Get("candidate"), Keys: filter.Keys(s.Dimensions...),
	}
	if v.Base+v.Candidate == "" {
		v.Base, v.Candidate = latestChange(choices.Releases)
	}
	v.SwapURL = address("/compare", query, "base", v.Candidate, "candidate", v.Base)
	request, err := compare.ParseRequest(query.Get("metric"), v.Base, v.Candidate)
	if err == nil {
		var found []compare.Comparison
		found, err = compare.Run(ctx, read.tx, request.Metric, request.Base, request.Candidate)
		for _, c := range found {
			v.Comparisons = append(v.Comparisons, newComparison(c, request))
		}
	}
	if refusal, ok := errors.AsType[compare.Refusal](err); ok {
		v.Fault, err = refusal.Error(), nil
	}
	return page{template: "compare", Title: "Compare", Section: "compare", Sample: showsSamples(traffic{}, choices), View: v}, err
}

// latestChange offers the newest version against the one before it, or else the last day against the week before.
func latestChange(releases []pagedb.Release) (base, candidate string) {
	for i, newer := range slices.Backward(releases) {
		for _, older := range slices.Backward(releases[:i]) {
			if older.App == newer.App {
				return filter.Filter{App: older.App, Version: older.Version}.String(), filter.Filter{App: newer.App, Version: newer.Version}.String()
			}
		}
	}
	return "from=8d, to=24h", "from=24h"
}

func newComparison(c compare.Comparison, request compare.Request) comparison {
	shown := comparison{Comparison: c, Said: c.Sentence("in the candidate", "in the base"), Trend: string(c.Whole.Verdict)}
	if c.Cause() == compare.ByMix {
		shown.Trend = compare.ByMix
	}
	rows := append([]compare.Row{c.Whole}, c.Segments...)
	var low, high float64
	for _, row := range rows {
		low, high = min(low, row.Low), max(high, row.High)
	}
	x := func(v float64) float64 { return round(4 + 92*(v-low)/math.Max(high-low, 1e-300)) }
	for _, row := range rows {
		baseRow := row
		if row.New {
			baseRow = c.Whole
		}
		shown.Rows = append(shown.Rows, comparedRow{
			Row: row, Name: cmp.Or(c.Names.Segment(row.Segment...), "The whole"),
			BaseURL: c.ConversationsURL(baseRow, request.Base), URL: c.ConversationsURL(row, request.Candidate),
			Left: x(row.Low), Right: x(row.High), At: x(row.Change()), Zero: x(0),
		})
	}
	return shown
}
