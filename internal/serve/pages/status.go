package pages

import (
	"net/http"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/inspect"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/inspect/inspectdb"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

const (
	tracesExamined = 200
	errorsShown    = 10
)

var lookBacks = []period{{"15m", "Last 15 minutes", 15 * time.Minute}, {"1h", "Last hour", time.Hour}, {"24h", "Last 24 hours", day}}

type statusView struct {
	*inspect.Report
	Menus  []menu
	Errors []relatedScore
}

// Capped says that counting stopped early.
func (v statusView) Capped() bool { return v.Spans >= inspectdb.CountLimit }

func (s *site) status(r *http.Request) (page, error) {
	ctx, query, last := r.Context(), r.URL.Query(), menu{Name: "last", Label: "Period"}
	for _, p := range lookBacks {
		last.Options = append(last.Options, option{Value: p.value, Label: p.label})
	}
	if err := onlyKeys(query, last.Name); err != nil {
		return page{}, err
	}
	chosen, err := last.choose(query)
	if err != nil {
		return page{}, err
	}
	v, project := statusView{Menus: []menu{last}}, access.Project(ctx)
	v.Report, err = inspect.Run(ctx, s.Store, inspect.Query{
		Project: project, Within: lengthOf(chosen, lookBacks), MaxTraces: tracesExamined, Grouping: s.Grouping, Strangers: !s.SeveralProjects,
	})
	if err != nil {
		return page{}, err
	}
	err = s.read(ctx, project, func(read reader) error {
		failed, err := read.RecentScoreErrors(ctx, errorsShown)
		for _, score := range failed {
			v.Errors = append(v.Errors, relatedScore{score, pillOf(score)})
		}
		return err
	})
	return page{template: "status", Title: "Status", Section: "status", Live: true, View: v}, err
}

// incidentURL leads to an incident's subject, if that has a page.
func incidentURL(i inspectdb.RecentIncident) string {
	switch i.Kind {
	case record.TraceSetAside, record.TraceCut:
		return "/traces/" + i.Subject
	case record.EvaluationFailed:
		return address("/conversations", nil, "metric", i.Subject, "show", string(pagedb.ScoreError))
	}
	return ""
}
