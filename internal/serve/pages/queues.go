package pages

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/review"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

const (
	mostQueues = 100
	usualItems = "50"
)

func (s *site) routeReview(mux *http.ServeMux) {
	here := func(r *http.Request) string { return r.URL.EscapedPath() }
	mux.Handle("GET /review", s.reading(s.queues))
	mux.Handle("POST /review", s.posting(mux, here, s.changeQueues))
	mux.HandleFunc("GET /review/{queue}", s.resume)
	mux.Handle("GET /review/{queue}/{position}", s.reading(s.reviewItem))
	mux.Handle("POST /review/{queue}/{position}", s.posting(mux, here, s.answerItem))
}

func (s *site) reviewStore(r *http.Request) review.Store {
	return review.Store{Pool: inner.Of(s.Store), Project: access.Project(r.Context())}
}

type queuesView struct {
	*reviewer
	Queues  []queueView
	Allowed bool
	// List has the controls of the filter.
	List                   listView
	Form                   url.Values
	Names                  []string
	Ways                   []menu
	MostItems, MostOverlap int
}

type queueView struct {
	review.Queue
	URL, Way, Among, AgreementURL string
}

func newQueueView(q review.Queue, names compare.Names) queueView {
	v := queueView{Queue: q, URL: "/review/" + q.ID, Way: q.ChosenBy, AgreementURL: address("/agreement", nil, "label", q.Label)}
	if i := slices.IndexFunc(review.Ways, func(w review.Way) bool { return w.Name == q.ChosenBy }); i >= 0 {
		v.Way = review.Ways[i].Title
	}
	if len(q.Metrics) > 0 {
		v.Way += ": " + strings.Join(q.Metrics, " and ")
	}
	values, _ := url.ParseQuery(q.Filter)
	var among []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		among = append(among, names.Segment(dimension.Pair(key, values.Get(key))))
	}
	v.Among = strings.Join(among, ", ")
	return v
}

// planFields are those of a new queue's form that are not its filter.
var planFields = []string{"label", "chosen_by", "first", "second", "size", "overlap", "author", "delete"}

// listOfPlan reads the filter in a new queue's form as the list would.
func listOfPlan(form url.Values, choices pagedb.FilterChoices) (v listView, err error) {
	query := maps.Clone(form)
	for _, field := range planFields {
		delete(query, field)
		delete(choices.Dimensions, field)
	}
	err = v.parse(query, choices)
	return v, err
}

func (s *site) queues(r *http.Request, read reader) (page, error) {
	ctx, me := r.Context(), reviewerOf(r.Context())
	v := queuesView{reviewer: me, Allowed: access.May(ctx, access.Label), Form: r.URL.Query(), MostItems: review.MostItems, MostOverlap: review.MostOverlap}
	if me.refused.Has("label") {
		v.Form = me.refused
	}
	choices, err := s.choices(ctx, read)
	if err != nil {
		return page{}, err
	}
	if v.List, err = listOfPlan(v.Form, choices); err != nil {
		return page{}, err
	}
	ways := menu{Name: "chosen_by", Label: "Choose"}
	for _, way := range review.Ways {
		ways.Options = append(ways.Options, option{way.Name, way.Title, way.Name == cmp.Or(v.Form.Get("chosen_by"), v.List.Filter.Sort)})
	}
	v.Ways = []menu{ways, openMenu("first", "One metric", "", choices.Metrics, v.Form.Get("first")), openMenu("second", "The other", "", choices.Metrics, v.Form.Get("second"))}
	names, err := read.labels.LabelNames(ctx)
	if err != nil {
		return page{}, err
	}
	v.Names = labelChoices(s.Writer.Declared.Labels, names)
	if len(v.Names) == 1 && !v.Form.Has("label") {
		v.Form.Set("label", v.Names[0])
	}
	queues, err := review.Queues(ctx, inner.Of(read.spans), "", me.stored(), mostQueues)
	for _, q := range queues {
		v.Queues = append(v.Queues, newQueueView(q, choices.Names))
	}
	return page{template: "queues", Title: "Review", Section: "review", View: v}, err
}

// changeQueues makes a queue, deletes one, or only takes the reviewer's name.
func (s *site) changeQueues(r *http.Request, _ *reviewer) (next string, err error) {
	form := r.PostForm
	if form.Has("delete") {
		return "/review", s.reviewStore(r).Delete(r.Context(), form.Get("delete"))
	} else if !form.Has("label") {
		return "/review", nil
	}
	plan := review.Plan{
		Label: strings.TrimSpace(form.Get("label")), ChosenBy: cmp.Or(form.Get("chosen_by"), review.Ways[0].Name), Metrics: []string{form.Get("first"), form.Get("second")},
	}
	// What is no number is 0, which Create refuses.
	plan.Size, _ = strconv.Atoi(cmp.Or(form.Get("size"), usualItems))
	plan.Overlap, _ = strconv.Atoi(cmp.Or(form.Get("overlap"), "1"))
	list, err := listOfPlan(form, pagedb.FilterChoices{Dimensions: s.knownDimensions(nil)})
	if plan.Filter = list.Filter; err != nil {
		return "", refusal(http.StatusBadRequest, err.Error())
	} else if plan.Label == "" || len(plan.Label) > longestName {
		return "", refusal(http.StatusBadRequest, "name the label to ask for, in at most 200 bytes")
	}
	id, err := s.reviewStore(r).Create(r.Context(), plan)
	if mistake, ok := errors.AsType[review.Mistake](err); ok {
		return "", refusal(http.StatusBadRequest, mistake.Error())
	}
	return "/review/" + id, err
}
