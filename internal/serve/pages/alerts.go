package pages

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
)

const (
	alertsShown = 100
	// unwatchedAfter is several missed looks.
	unwatchedAfter = 2 * time.Minute
)

type alertsView struct {
	Alerts []alerts.Alert
	Rules  []ruleRow
	// Tried is set on the answer to a test.
	Tried []alerts.Tried
}

type ruleRow struct {
	alerts.Watched
	Unwatched, CanTest bool
}

func (s *site) alerts(r *http.Request, read reader) (p page, err error) {
	if err := onlyKeys(r.URL.Query()); err != nil {
		return page{}, err
	}
	var v alertsView
	if v.Alerts, err = alerts.List(r.Context(), read.tx, "", alertsShown); err != nil {
		return page{}, err
	}
	rules, err := alerts.ListRules(r.Context(), read.tx)
	for _, rule := range rules {
		canTest := slices.ContainsFunc(s.Alerts, func(own alerts.Rule) bool { return own.Name == rule.Name && own.Webhook+own.Slack != "" })
		v.Rules = append(v.Rules, ruleRow{rule, read.tx.Now.Sub(rule.LookedAt) > unwatchedAfter, canTest})
	}
	return page{template: "alerts", Title: "Alerts", Section: "alerts", Live: true, View: v}, err
}

func (s *site) testAlert(r *http.Request) (page, error) {
	tried, err := alerts.Test(r.Context(), s.Alerts, access.Project(r.Context()), r.FormValue("rule"), s.PublicURL)
	if err != nil {
		return page{}, notFound("Nothing was sent: %v.", err)
	}
	return page{template: "alerts", Title: "Alerts", Section: "alerts", View: alertsView{Tried: tried}}, nil
}

// firing names the rules whose alerts have not resolved, whatever traffic the page is of.
func firing(ctx context.Context, read reader) ([]link, error) {
	all, err := alerts.List(ctx, read.tx, "firing", alertsShown)
	if len(all) == 0 {
		return nil, err
	}
	rules := db.Column(all, func(a *alerts.Alert) string { return a.Rule })
	slices.Sort(rules)
	return []link{{Label: plural(len(all), "alert") + " still firing: " + strings.Join(slices.Compact(rules), ", ") + ".", URL: "/alerts"}}, err
}
