package pages

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/demo"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

type overviewView struct {
	traffic
	Total                  pagedb.TurnTally
	MeanSeconds            *float64
	Cost                   *float64
	JudgeTokens            float64
	JudgeCost              *float64
	Backlog                pagedb.PageBacklog
	Volume                 chart
	Cards                  []*metricCard
	ListURL, TurnErrorsURL string
	Agreement              agreementView
	// Latest is the last hour with traffic, for a range that has none.
	Latest time.Time
}

func (s *site) overview(r *http.Request, read reader) (page, error) {
	ctx, query, now := r.Context(), r.URL.Query(), time.Now().UTC()
	if err := onlyKeys(query, "range", "from", "to", "app", "version"); err != nil {
		return page{}, err
	}
	choices, err := read.FilterChoices(ctx)
	if err != nil {
		return page{}, err
	}
	var v overviewView
	if v.traffic, err = parseTraffic(query, choices, "7d", now); err != nil {
		return page{}, err
	}
	if v.Backlog, err = read.Backlog(ctx); err != nil {
		return page{}, err
	}
	if choices.Latest == nil {
		return s.welcome(), nil
	}
	v.Latest = *choices.Latest

	times := v.timeline(choices, now)
	slice := v.Slice
	slice.From, slice.To = times.from, times.to
	turns, err := read.TurnTallies(ctx, slice, times.origin(), times.step)
	if err != nil {
		return page{}, err
	}
	scores, err := read.ScoreTallies(ctx, slice, times.origin(), times.step)
	if err != nil {
		return page{}, err
	}
	categories, err := read.CategoryTallies(ctx, slice, times.origin(), times.step)
	if err != nil {
		return page{}, err
	}
	labelNames, err := read.labels.LabelNames(ctx)
	if err != nil {
		return page{}, err
	}
	if v.Agreement, err = s.firstAgreement(ctx, read, labelNames); err != nil {
		return page{}, err
	}
	v.ListURL, v.TurnErrorsURL = v.listURL(), v.listURL("show", string(pagedb.TurnError))
	v.addUp(turns, scores)
	v.drawVolume(turns, times)
	v.Cards = metricCards(scores, times, &v.traffic)
	addShares(v.Cards, categories, times, &v.traffic)
	return page{template: "overview", Title: "Overview", Section: "overview", Live: true, Sample: showsSamples(v.traffic, choices), View: v}, nil
}

// timeline closes a range that is open at either end.
func (t *traffic) timeline(choices pagedb.FilterChoices, now time.Time) timeline {
	from, to := t.From, t.To
	if from.Equal(earliest) {
		from = *choices.Earliest
	}
	if to.Equal(latest) {
		to = now.Truncate(time.Hour).Add(time.Hour)
		// A sender's clock may be ahead, but one far in the future must not squeeze the last days into a point.
		if end := choices.Latest.Add(time.Hour); end.After(to) && (t.From.Equal(earliest) || end.Sub(to) <= day) {
			to = end
		}
	}
	if !from.Before(to) {
		from, to = t.From, t.From.Add(time.Hour)
		if t.From.Equal(earliest) {
			from, to = t.To.Add(-time.Hour), t.To
		}
	}
	return newTimeline(from.UTC(), to.UTC())
}

// listURL leads to the conversations of this traffic, narrowed further.
func (t *traffic) listURL(pairs ...string) string {
	return address("/conversations", t.query, pairs...)
}

// during gives the filters for a step of time, and its name.
func during(times timeline, start time.Time) (pairs []string, label string) {
	from, to := times.bounds(start)
	return []string{"range", "", "from", from.Format(time.RFC3339), "to", to.Format(time.RFC3339)}, describeRange(from, to)
}

func (v *overviewView) addUp(turns []pagedb.TurnTally, scores []pagedb.ScoreTally) {
	for _, t := range turns {
		v.Total.Turns += t.Turns
		v.Total.Batches += t.Batches
		v.Total.Errors += t.Errors
		v.Total.Seconds += t.Seconds
		v.Total.Tokens += t.Tokens
		v.Total.Cost += t.Cost
	}
	v.MeanSeconds = ratio(v.Total.Seconds, float64(v.Total.Turns))
	if v.Total.Cost > 0 {
		v.Cost = &v.Total.Cost
	}
	var spent float64
	for _, s := range scores {
		v.JudgeTokens += s.JudgeTokens
		spent += s.JudgeCost
	}
	// Tokens without a cost have no known price.
	if spent > 0 || v.JudgeTokens == 0 {
		v.JudgeCost = &spent
	}
}

func (v *overviewView) drawVolume(turns []pagedb.TurnTally, times timeline) {
	axis := scale{high: 2}
	for _, t := range turns {
		axis.include(float64(t.Turns))
	}
	v.Volume = chart{Label: "Turns over time", XTicks: times.ticks(), YTicks: axis.ticks()}
	for _, t := range turns {
		pairs, when := during(times, t.At)
		left, width, top := times.x(t.At), times.x(t.At.Add(times.step))-times.x(t.At), min(axis.y(float64(t.Turns)), 99)
		v.Volume.Bars = append(v.Volume.Bars, bar{
			X: round(left + 0.12*width), Width: round(0.76 * width), Y: top, Height: round(100 - top),
			Label: fmt.Sprintf("%s: %s, %s failed", when, plural(int(t.Turns), "turn"), count(t.Errors)), URL: v.listURL(pairs...),
		})
	}
}

func showsSamples(t traffic, choices pagedb.FilterChoices) bool {
	return slices.Contains(choices.Apps, demo.App) && (t.App == "" || t.App == demo.App)
}
