package pages

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

const (
	threadsPerPage = 50
	longestSearch  = 500
)

type listView struct {
	traffic
	Filter pagedb.ThreadFilter
	// Narrowed are the filters without a control, each with the link that removes it.
	Narrowed          []link
	Rows              []threadRow
	FirstURL, NextURL string
	// Paused says that the search stopped early, at Reached if it goes by time.
	Paused     bool
	Reached    time.Time
	AllTimeURL string
}

type threadRow struct {
	pagedb.ThreadRow
	URL   string
	Found passage
	Pills []pill
}

func (s *site) conversations(r *http.Request, read reader) (page, error) {
	ctx, query := r.Context(), r.URL.Query()
	choices, err := read.FilterChoices(ctx)
	if err != nil {
		return page{}, err
	}
	var v listView
	if err := v.parse(query, choices); err != nil {
		return page{}, err
	}
	after, err := parseMark(query.Get("after"))
	if err != nil {
		return page{}, err
	}
	found, err := read.SearchThreads(ctx, v.Filter, after, threadsPerPage)
	if err != nil {
		return page{}, err
	}
	rows, err := read.ThreadRows(ctx, found.Hits, v.Filter)
	if err != nil {
		return page{}, err
	}
	for _, row := range rows {
		v.Rows = append(v.Rows, newThreadRow(row, v.Filter))
	}
	if after != nil {
		v.FirstURL = address("/conversations", query, "after", "")
	}
	if found.Next != nil {
		v.NextURL, v.Paused, v.Reached = address("/conversations", query, "after", formatMark(*found.Next)), found.Paused, found.Next.At
	}
	if !v.From.Equal(earliest) || !v.To.Equal(latest) {
		v.AllTimeURL = address("/conversations", query, "range", "", "from", "", "to", "", "after", "")
	}
	return page{template: "conversations", Title: "Conversations", Section: "conversations", Sample: showsSamples(v.traffic, choices), View: v}, nil
}

func (v *listView) parse(query url.Values, choices pagedb.FilterChoices) (err error) {
	err = onlyKeys(query, "range", "from", "to", "app", "version", "metric", "metric_version", "name", "category", "show", "id", "q", "sort", "after")
	if err != nil {
		return err
	}
	if v.traffic, err = parseTraffic(query, choices, "all", time.Now()); err != nil {
		return err
	}
	show := menu{"show", "Show", []option{
		{Label: "Everything"},
		{Value: string(pagedb.ScoreFailed), Label: "Failed scores"},
		{Value: string(pagedb.ScoreError), Label: "Evaluation errors"},
		{Value: string(pagedb.ScoreSkipped), Label: "Skipped scores"},
		{Value: string(pagedb.TurnError), Label: "Failed turns"},
	}}
	outcome, err := show.choose(query)
	if err != nil {
		return err
	}
	sort := menu{"sort", "Sort", []option{{Value: "newest", Label: "Newest first"}, {Value: "worst", Label: "Worst first"}}}
	order, err := sort.choose(query)
	if err != nil {
		return err
	}
	f := &v.Filter
	*f = pagedb.ThreadFilter{
		Slice: v.Slice, Metric: query.Get("metric"), MetricVersion: query.Get("metric_version"), Name: query.Get("name"), Category: query.Get("category"),
		Outcome: pagedb.ThreadOutcome(outcome), ID: strings.TrimSpace(query.Get("id")), Text: strings.TrimSpace(query.Get("q")),
	}
	if len(f.Text) > longestSearch {
		return badAddress("The text to search for is longer than %d bytes.", longestSearch)
	}
	// What has no score, or no bad end, has no worst.
	f.WorstFirst = order == "worst" && f.Outcome != pagedb.ScoreError && f.Outcome != pagedb.ScoreSkipped && !slices.Contains(choices.Measures, f.Metric)
	sort.Options[0].Selected, sort.Options[1].Selected = !f.WorstFirst, f.WorstFirst

	v.Menus = append(v.Menus, openMenu("metric", "Metric", "All metrics", choices.Metrics, f.Metric), show, sort)
	for _, narrowed := range [][2]string{{"metric_version", "Metric version"}, {"name", "Result"}, {"category", "Category"}} {
		if key := narrowed[0]; query.Get(key) != "" {
			v.Kept.Set(key, query.Get(key))
			v.Narrowed = append(v.Narrowed, link{Label: narrowed[1], Note: query.Get(key), URL: address("/conversations", query, key, "", "after", "")})
		}
	}
	return nil
}

func newThreadRow(row pagedb.ThreadRow, f pagedb.ThreadFilter) threadRow {
	shown := threadRow{ThreadRow: row, URL: turnURL(row.ConversationID, row.TurnID), Found: searched(row.Excerpt, f.Text)}
	// The page opens at the turn only where the turn is what was looked for.
	if byTurn := row.OfTurn && (f.WorstFirst || cmp.Or(f.Text, string(f.Outcome)) != ""); !byTurn && row.ConversationID != "" {
		shown.URL = conversationURL(row.ConversationID, "batch", row.BatchID)
	}
	for _, score := range row.Scores {
		p := newPill(score.ID, score.Name, score.Status, score.Score, score.Category, score.Passed)
		if p.Chosen = score.Metric == f.Metric; score.Results > 1 {
			p.Hint = fmt.Sprintf("The worst of %d results, of which %d failed", score.Results, score.Failed)
		}
		shown.Pills = append(shown.Pills, p)
	}
	return shown
}

func formatMark(m pagedb.SearchMark) string {
	return fmt.Sprintf("%x_%d_%s", math.Float64bits(m.Shortfall), m.At.UnixMicro(), m.ID)
}

func parseMark(text string) (*pagedb.SearchMark, error) {
	if text == "" {
		return nil, nil
	}
	var bits uint64
	var micros int64
	var id string
	_, scanErr := fmt.Sscanf(strings.ReplaceAll(text, "_", " "), "%x %d %s", &bits, &micros, &id)
	parsed, err := uuid.Parse(id)
	mark := pagedb.SearchMark{Shortfall: math.Float64frombits(bits), At: time.UnixMicro(micros), ID: parsed}
	if scanErr != nil || err != nil || mark.At.Before(earliest) || mark.At.After(latest) {
		return nil, badAddress("after is not a place in the list. Remove it to start from the first page.")
	}
	return &mark, nil
}
