package pages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/demo"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

// Past these, reading the rollups takes seconds, and the plain overview uses the hourly tallies.
const mostStored, mostStale = 3_000_000, 50_000

type overviewView struct {
	traffic
	By []menu
	// GroupedBy heads the column of groups.
	GroupedBy string
	// ByCall says that the groups are tools.
	ByCall bool
	// Covers is the time in words, and FixedURL the same page for good.
	Covers, FixedURL string
	Lead             *lead
	// Firing leads to the alerts, if any is.
	Firing []link
	// Warnings say why the figures may not be the whole story.
	Warnings     []link
	Environments []link
	// Rough says that the figures come from the hourly tallies.
	Rough       bool
	Total       usage
	JudgeTokens float64
	JudgeCost   *float64
	// Unfollowed names the chosen dimensions, which the judges' spend is not kept by.
	Unfollowed                       string
	Backlog                          pagedb.PageBacklog
	Volume                           chart
	Groups                           []*group
	Cards                            []*metricCard
	ListURL, TurnErrorsURL, ToolsURL string
	Agreement                        agreementView
	Rates                            []correctedRate
	// Latest is the last hour with traffic, for a range that has none.
	Latest time.Time
}

func (s *site) overview(r *http.Request, read reader) (page, error) {
	ctx, query, now := r.Context(), r.URL.Query(), read.tx.Now.UTC()
	choices, err := s.choices(ctx, read)
	if err != nil {
		return page{}, err
	}
	if err := onlyKeys(query, append(trafficKeys(choices), "by")...); err != nil {
		return page{}, err
	}
	var v overviewView
	if v.traffic, err = parseTraffic(query, choices, "7d", now); err != nil {
		return page{}, err
	}
	by, err := v.offerBreakdowns(query.Get("by"), choices)
	if err != nil {
		return page{}, err
	}
	if v.Backlog, err = read.Backlog(ctx); err != nil {
		return page{}, err
	}
	if err := v.warnOfTrouble(ctx, read); err != nil {
		return page{}, err
	}
	if choices.Latest == nil {
		return s.welcome(v.Warnings), nil
	}
	if v.Firing, err = firing(ctx, read); err != nil {
		return page{}, err
	}
	v.Latest = *choices.Latest
	b := &board{times: v.timeline(choices, now), names: choices.Names}
	slice := v.Slice
	slice.From, slice.To = b.times.from, b.times.to
	traffic, err := v.readTraffic(ctx, read, b, slice, by, choices.Releases)
	if err != nil {
		return page{}, err
	}
	// Summing a long range takes as long as the queries that remain, and needs none of them.
	summed := meanwhile(func() { v.fill(b, traffic, by, choices.Releases) })
	metrics, err := read.MetricTallies(ctx, slice)
	if err == nil {
		v.Agreement, v.Rates, err = s.checksOnMetrics(ctx, read, v.Chosen)
	}
	if summed(); err != nil {
		return page{}, err
	}
	v.addTallies(metrics)
	return page{template: "overview", Title: "Overview", Section: "overview", Live: true, Sample: showsSamples(v.traffic, choices), View: v}, nil
}

// meanwhile starts fn, and returns what waits for it. A panic is raised there, where it ends one request and not the server.
func meanwhile(fn func()) (wait func()) {
	once := sync.OnceFunc(fn)
	go func() {
		defer func() { _ = recover() }()
		once()
	}()
	return once
}

func (s *site) checksOnMetrics(ctx context.Context, read reader, f filter.Filter) (a agreementView, rates []correctedRate, err error) {
	labelNames, err := read.labels.LabelNames(ctx)
	if err == nil {
		a, err = s.firstAgreement(ctx, read, labelNames)
	}
	if err == nil {
		rates, err = s.correctedRates(ctx, read, f)
	}
	return a, rates, err
}

func (v *overviewView) offerBreakdowns(by string, choices pagedb.FilterChoices) (string, error) {
	v.GroupedBy = "App and version"
	v.By = []menu{{"by", "Break down by", []option{{Label: v.GroupedBy}}}}
	for _, name := range append([]string{dimension.App, dimension.Version}, dimensionNames(choices)...) {
		if name == by || name == dimension.App || len(choices.Dimensions[name]) > 0 {
			v.By[0].Options = append(v.By[0].Options, option{Value: name, Label: dimensionLabel(name)})
		}
	}
	if by != "" {
		v.GroupedBy = dimensionLabel(by)
	}
	return v.By[0].choose(map[string][]string{"by": {by}})
}

// readTraffic returns the chosen traffic. If there is too much, it fills the board from the tallies instead.
func (v *overviewView) readTraffic(ctx context.Context, read reader, b *board, slice pagedb.Slice, by string, releases []pagedb.Release) (*rollup.Traffic, error) {
	chosen := v.Chosen
	chosen.Range, chosen.From, chosen.To = "", slice.From.Format(time.RFC3339), slice.To.Format(time.RFC3339)
	if !v.Chosen.Custom() {
		v.FixedURL = address("/", v.query, "range", "", "from", chosen.From, "to", chosen.To, "by", by)
	}
	size, err := rollup.SizeOf(ctx, read.tx, slice.From, slice.To)
	if err != nil {
		return nil, err
	}
	sliced := slices.Sorted(maps.Keys(dimension.Values(chosen.With("app=", "version=").Pairs())))
	v.Unfollowed = strings.Join(sliced, " and ")
	if v.Rough = by == "" && len(sliced) == 0 && (size.Stored > mostStored || size.Stale > mostStale); v.Rough {
		return nil, b.sumTallies(ctx, read, slice, releases)
	}
	traffic, err := rollup.Read(ctx, read.tx, chosen)
	if errors.Is(err, rollup.ErrTooMuch) {
		return nil, badAddress("%v.", err)
	}
	return traffic, err
}

func (v *overviewView) fill(b *board, traffic *rollup.Traffic, by string, releases []pagedb.Release) {
	if !v.Rough {
		b.sumTraffic(traffic, by, releases)
		v.Groups = b.groups
	}
	b.finishCards(&v.traffic)
	if by == "" && !v.Rough {
		v.Lead = b.leadOf(traffic, &v.traffic)
	}
	v.Total, v.Cards, v.Covers, v.ByCall = b.total, b.cards, describeRange(b.times.from, b.times.to, v.zone), dimension.IsOfCall(by)
	v.link(b)
	v.drawVolume(b.volume, b.times)
	v.warnOfGaps()
}

func (v *overviewView) link(b *board) {
	v.ListURL, v.TurnErrorsURL = v.listURL(), v.listURL("show", filter.TurnError)
	v.ToolsURL = address("/", v.query, "by", dimension.Tool) + "#traffic"
	for _, g := range v.Groups {
		g.URL, g.ErrorsURL = v.listURL(g.filters()...), v.listURL(append(g.filters(), "show", filter.TurnError)...)
		g.ToolErrorsURL = address("/", v.query, append(g.filters(), "by", dimension.Tool)...) + "#traffic"
		if len(g.pairs) == 1 && strings.HasPrefix(g.pairs[0], dimension.Tool+"=") {
			g.ToolErrorsURL = v.listURL(dimension.FailedTool, g.value(0))
		}
	}
	for _, pair := range b.environments {
		if _, name := dimension.Split(pair); len(b.environments) > 1 && len(v.Environments) < mostLines {
			v.Environments = append(v.Environments, link{Label: name, URL: address("/", v.query, dimension.Environment, name)})
		}
	}
}

func (v *overviewView) warnOfTrouble(ctx context.Context, read reader) error {
	trouble, err := read.Trouble(ctx)
	if n := trouble[record.Refused] + trouble[record.TraceSetAside] + trouble[record.ConversationSetAside]; n > 0 {
		v.Warnings = append(v.Warnings, link{Label: "Some of what arrived in the last 15 minutes was refused or set aside, and is missing here.", URL: "/status"})
	}
	if trouble[record.EvaluationDelayed]+trouble[record.JudgeMisconfigured]+trouble[record.EvaluationDeferred] > 0 && v.Backlog.Count > 0 {
		v.Warnings = append(v.Warnings, link{Label: "A judge is failing or out of budget, so its latest scores are missing here.", URL: "/status"})
	}
	return err
}

func (v *overviewView) warnOfGaps() {
	var failed int64
	for _, card := range v.Cards {
		failed += card.Errors
	}
	if failed > 0 {
		v.Warnings = append(v.Warnings, link{Label: plural(int(failed), "evaluation") + " ended in an error, with no score.", URL: v.listURL("show", filter.ScoreError)})
	}
	if v.Total.Alone > 0 {
		v.Warnings = append(v.Warnings, link{Label: plural(int(v.Total.Alone), "turn") + " came without a conversation id, and no conversation metric sees such turns.", URL: "/status"})
	}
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
	return newTimeline(from, to, cmp.Or(t.zone, time.UTC))
}

// listURL leads to the conversations of this traffic, narrowed further.
func (t *traffic) listURL(pairs ...string) string {
	return address("/conversations", t.query, pairs...)
}

// during gives the filters for a step of time, and its name.
func during(times timeline, start time.Time) (pairs []string, label string) {
	from, to := times.bounds(start)
	return []string{"range", "", "from", from.Format(time.RFC3339), "to", to.Format(time.RFC3339)}, describeRange(from, to, times.zone)
}

// addTallies adds what the rollups lack: the judges' spend, and the thresholds.
func (v *overviewView) addTallies(metrics []pagedb.MetricTally) {
	var spent float64
	for _, m := range metrics {
		v.JudgeTokens += m.JudgeTokens
		spent += m.JudgeCost
		for _, card := range v.Cards {
			if card.Metric == m.Metric && card.Version == m.MetricVersion && card.Name == m.Name {
				card.Threshold = m.Threshold
			}
		}
	}
	// Tokens without a cost have no known price.
	if spent > 0 || v.JudgeTokens == 0 {
		v.JudgeCost = &spent
	}
}

func (v *overviewView) drawVolume(steps []pagedb.TurnTally, times timeline) {
	axis := scale{high: 2}
	for _, t := range steps {
		axis.include(float64(t.Turns))
	}
	v.Volume = chart{Label: "Turns over time", XTicks: times.ticks(), YTicks: axis.ticks()}
	for i, t := range steps {
		if t.Turns == 0 {
			continue
		}
		start := times.origin().Add(time.Duration(i) * times.step)
		pairs, when := during(times, start)
		left, width, top := times.x(start), times.x(start.Add(times.step))-times.x(start), min(axis.y(float64(t.Turns)), 99)
		v.Volume.Bars = append(v.Volume.Bars, bar{
			X: round(left + 0.12*width), Width: round(0.76 * width), Y: top, Height: round(100 - top),
			Label: fmt.Sprintf("%s: %s, %s failed", when, plural(int(t.Turns), "turn"), count(t.Errors)), URL: v.listURL(pairs...),
		})
	}
}

func showsSamples(t traffic, choices pagedb.FilterChoices) bool {
	return slices.Contains(choices.Apps, demo.App) && (t.App == "" || t.App == demo.App)
}
