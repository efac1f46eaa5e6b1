package pages

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/topics"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
)

type topicsView struct {
	traffic
	*topics.Listing
	Rows []topicRow
	// Columns name the results that have a rate in any topic.
	Columns     []string
	SeveralApps bool
	// Query is passed on by the forms, which lead back to this listing.
	Query string
}

type topicRow struct {
	*topics.Topic
	URL, FailingURL string
	// Line is the points of the trend, in a box of 100 by 20.
	Line  string
	Cells []rateCell
	Open  bool
}

type rateCell struct {
	topics.Rate
	URL string
	// Stands says that it is clearly above the rate in all topics together.
	Stands bool
}

func (s *site) topics(r *http.Request, read reader) (page, error) {
	query := r.URL.Query()
	choices, err := s.choices(r.Context(), read)
	if err != nil {
		return page{}, err
	}
	if err := onlyKeys(query, append(trafficKeys(choices), "open")...); err != nil {
		return page{}, err
	}
	v := &topicsView{}
	if v.traffic, err = parseTraffic(query, choices, "30d", read.tx.Now); err != nil {
		return page{}, err
	}
	if v.Listing, err = topics.List(r.Context(), read.tx, v.Chosen, s.TopicCount); errors.Is(err, rollup.ErrTooMuch) {
		return page{}, badAddress("%v.", err)
	} else if err != nil {
		return page{}, err
	}
	v.Query = v.query.Encode()
	v.addRows(query.Get("open"))
	return page{template: "topics", Title: "Topics", Section: "topics", Sample: showsSamples(v.traffic, choices), View: v}, nil
}

func (v *topicsView) addRows(open string) {
	failed, graded := map[string]float64{}, map[string]float64{}
	for _, t := range v.Topics {
		v.SeveralApps = v.SeveralApps || t.App != v.Topics[0].App
		for _, rate := range t.Rates {
			name := resultName(rate)
			failed[name], graded[name] = failed[name]+rate.Rate*float64(rate.N), graded[name]+float64(rate.N)
		}
	}
	v.Columns = slices.Sorted(maps.Keys(graded))
	for i, t := range v.Topics {
		list := func(pairs ...string) string {
			return address("/conversations", v.query, append(pairs, "topic", t.ID, "app", t.App)...)
		}
		row := topicRow{
			Topic: t, URL: list(), FailingURL: list("show", filter.ScoreFailed, "sort", filter.Worst), Line: trendLine(t.Trend.Conversations),
			Cells: make([]rateCell, len(v.Columns)), Open: open == t.ID || open == "" && i == 0,
		}
		for _, rate := range t.Rates {
			name := resultName(rate)
			row.Cells[slices.Index(v.Columns, name)] = rateCell{rate, list("metric", rate.Metric, "show", filter.ScoreFailed), rate.Low > failed[name]/graded[name]+1e-9}
		}
		v.Rows = append(v.Rows, row)
	}
}

// Span is the number of the table's columns.
func (v *topicsView) Span() int { return 4 + len(v.Columns) }

func resultName(r topics.Rate) string {
	if r.Name == r.Metric {
		return r.Name
	}
	return r.Metric + "." + r.Name
}

func trendLine(counts []int) string {
	most := float64(max(slices.Max(counts), 1))
	points := make([]string, len(counts))
	for i, n := range counts {
		points[i] = fmt.Sprintf("%.1f,%.1f", 100*float64(i)/float64(len(counts)-1), 19-18*float64(n)/most)
	}
	return strings.Join(points, " ")
}

func (s *site) postTopic(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	id, edit := r.PathValue("id"), topics.Edit{}
	_ = r.ParseForm() // A form that cannot be read is an empty edit, which is refused.
	if r.PostForm.Has("name") {
		edit.Name = new(r.PostForm.Get("name"))
	}
	if r.PostForm.Has("merged_into") {
		edit.MergedInto = new(strings.TrimSpace(r.PostForm.Get("merged_into")))
	}
	if err := s.TopicEditor.Apply(r.Context(), access.Project(r.Context()), id, edit); err != nil {
		if errors.As(err, new(*topics.Refusal)) {
			err = &problem{Status: http.StatusBadRequest, Heading: "The topic was not changed", Message: "Go back and mend it: " + err.Error() + "."}
		}
		s.serving(func(*http.Request) (page, error) { return page{}, err }).ServeHTTP(w, r)
		return
	}
	query, _ := url.ParseQuery(r.PostForm.Get("back"))
	shown := cmp.Or(strings.TrimSpace(r.PostForm.Get("merged_into")), id)
	http.Redirect(w, r, address("/topics", query, "open", shown)+"#"+shown, http.StatusSeeOther)
}
