package pages

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

const threadsPerPage = 50

type listView struct {
	traffic
	// User is set on a user's page.
	User       *pagedb.User
	Filter     filter.Filter
	WorstFirst bool
	// Narrowed are the filters without a control, each with the link that removes it.
	Narrowed          []link
	Rows              []threadRow
	FirstURL, NextURL string
	// Paused says that the search stopped early, at Reached if it goes by time.
	Paused     bool
	Reached    time.Time
	AllTimeURL string
	// Exports lead to the same conversations as JSON Lines.
	Exports   []link
	ReviewURL string
}

type threadRow struct {
	pagedb.ThreadRow
	URL    string
	Found  passage
	Pills  []pill
	Labels []givenLabel
	Dir    string
}

func (s *site) conversations(r *http.Request, read reader) (page, error) {
	return s.list(r.Context(), read, r.URL.Query(), nil)
}

func (s *site) list(ctx context.Context, read reader, query url.Values, user *pagedb.User) (page, error) {
	choices, err := s.choices(ctx, read)
	if err != nil {
		return page{}, err
	}
	v := listView{User: user}
	if err := v.parse(query, choices); err != nil {
		return page{}, err
	}
	after, err := parseMark(query.Get("after"))
	if err != nil {
		return page{}, err
	}
	search, err := read.NewSearch(ctx, v.Filter)
	if err != nil {
		return page{}, err
	}
	if user != nil {
		search.Within(user.ConversationIDs)
	}
	found, err := search.Page(ctx, after, threadsPerPage)
	if err != nil {
		return page{}, err
	}
	rows, err := search.Describe(ctx, found.Hits)
	if err != nil {
		return page{}, err
	}
	v.WorstFirst = search.WorstFirst
	v.Menus = append(v.Menus, menu{"sort", "Sort", []option{{filter.Newest, "Newest first", !v.WorstFirst}, {filter.Worst, "Worst first", v.WorstFirst}}})
	sought := newPhrase(v.Filter.Text)
	for _, row := range rows {
		v.Rows = append(v.Rows, v.newThreadRow(row, sought))
	}
	if err := markRows(ctx, read, v.Rows); err != nil {
		return page{}, err
	}
	v.ReviewURL = address("/review", v.Filter.Values()) + "#new"
	v.Exports = []link{
		{Label: fmt.Sprint("the first ", threadsPerPage), URL: address("/api/v1/transcripts", v.Filter.Values(), "limit", strconv.Itoa(threadsPerPage))},
		{Label: "all that match", URL: address("/api/v1/transcripts", v.Filter.Values())},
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
	own := dimensionNames(choices)[len(dimension.BuiltIn):]
	if err := onlyKeys(query, append(filter.Keys(own...), "tz", "after")...); err != nil {
		return err
	}
	if v.traffic, err = parseTraffic(query, choices, "all", time.Now()); err != nil {
		return err
	}
	query = maps.Clone(query)
	query["range"], query["from"], query["to"] = []string{strings.TrimSuffix(v.Chosen.Range, "all")}, []string{v.Chosen.From}, []string{v.Chosen.To}
	if v.Filter, err = filter.FromValues(query, own...); err != nil {
		return badAddress("%v.", err)
	}
	show := menu{"show", "Show", []option{
		{Label: "Everything"},
		{Value: filter.ScoreFailed, Label: "Failed scores"},
		{Value: filter.ScoreError, Label: "Evaluation errors"},
		{Value: filter.ScoreSkipped, Label: "Skipped scores"},
		{Value: filter.TurnError, Label: "Failed turns"},
	}}
	if _, err := show.choose(query); err != nil {
		return err
	}
	v.Menus = append(v.Menus, openMenu("metric", "Metric", "All metrics", choices.Metrics, v.Filter.Metric), show)
	for _, narrowed := range [][2]string{{"metric_version", "Metric version"}, {"name", "Result"}, {"user", "User"}} {
		if key := narrowed[0]; query.Get(key) != "" {
			v.Kept.Set(key, query.Get(key))
			v.Narrowed = append(v.Narrowed, link{Label: narrowed[1], Note: query.Get(key), URL: address("/conversations", query, key, "", "after", "")})
		}
	}
	return nil
}

func (v *listView) newThreadRow(row pagedb.ThreadRow, sought phrase) threadRow {
	shown := threadRow{ThreadRow: row, Found: newPassage(row.Excerpt, len(row.Excerpt), sought.in(row.Excerpt)...), Dir: directionOf(row.Opening)}
	// The page opens at a turn only where the turn is what was looked for.
	switch {
	case row.Excerpt != "":
		shown.URL = turnURL(row.ConversationID, row.FoundIn, "q", v.Filter.Text)
	case row.FoundIn != "", row.ConversationID == "", row.OfTurn && (v.WorstFirst || v.Filter.Show != ""):
		shown.URL = turnURL(row.ConversationID, cmp.Or(row.FoundIn, row.TurnID))
	case row.BatchID == "":
		// A turn's score does not name its batch, which need not be the latest.
		shown.URL = conversationURL(row.ConversationID, "turn", row.TurnID)
	default:
		shown.URL = conversationURL(row.ConversationID, "batch", row.BatchID)
	}
	for _, score := range row.Scores {
		p := newPill(score.ID, score.Name, score.Category, score.Status, score.Score, score.Threshold, score.Passed)
		if p.Chosen = score.Metric == v.Filter.Metric; score.Results > 1 {
			p.Hint = fmt.Sprintf("The worst of %d results, of which %d failed", score.Results, score.Failed)
		}
		shown.Pills = append(shown.Pills, p)
	}
	for _, metric := range row.Awaited {
		shown.Pills = append(shown.Pills, pendingPill(pagedb.Awaited{Metric: metric}))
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
