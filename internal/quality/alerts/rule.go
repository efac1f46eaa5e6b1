// Package alerts watches failure rates, judges and traffic, and tells a webhook
// or Slack when trouble begins and when it ends.
//
// Every working replica looks at the rules of its own config. All state is in
// Postgres: an alert and the jobs that deliver its messages are stored in one
// transaction, which only one replica can win. Each address has a queue of its
// own, served by the replicas that know it, so no address is ever stored.
package alerts

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
)

// Rule is one entry of the config's alerts. It has a Metric or a Builtin.
type Rule struct {
	Name string `yaml:"name"`
	// Project is the one to watch. By default each is.
	Project string `yaml:"project"`

	Metric    string        `yaml:"metric"`
	Filter    filter.Filter `yaml:"filter"`
	Limit     *float64      `yaml:"limit"`
	MinChange float64       `yaml:"min_change"`
	// IncludeText quotes the examples.
	IncludeText bool `yaml:"include_text"`

	Builtin Kind `yaml:"builtin"`
	// After is how long a judge may fail, or an app be silent.
	After time.Duration `yaml:"after"`

	Webhook access.Secret `yaml:"webhook"`
	Slack   access.Secret `yaml:"slack"`
}

var (
	builtins = []Kind{JudgeDown, BudgetSpent, TrafficStopped}
	ruleName = regexp.MustCompile(`^[^\pC]{1,64}$`)
)

// Validate reports the first mistake, with its key. It quotes no address.
func (r Rule) Validate() (key string, err error) {
	isRate := func(x float64) bool { return x >= 0 && x < 1 }
	given := r.Filter.Values()
	for _, check := range []struct {
		faulty       bool
		key, message string
	}{
		{!ruleName.MatchString(r.Name), "name", "must be 1 to 64 characters on one line"},
		{slices.Contains(builtins, Kind(r.Name)) && Kind(r.Name) != r.Builtin, "name", "is that of a built-in rule: choose another, or add builtin: " + r.Name},
		{(r.Metric == "") == (r.Builtin == ""), "metric", "give either the metric to watch, or builtin"},
		{r.Builtin != "" && !slices.Contains(builtins, r.Builtin), "builtin", "must be judge_down, budget_spent or traffic_stopped"},
		{r.Builtin != "" && (r.Limit != nil || r.MinChange != 0 || r.IncludeText), "builtin", "takes no limit, min_change or include_text"},
		{r.Builtin != "" && len(given) > 0 && (r.Builtin != TrafficStopped || len(given) > 1 || r.Filter.App == ""), "filter", "of the built-in rules only traffic_stopped takes one, of an app"},
		{r.Builtin.isShared() && r.Project != "", "project", "does not apply, since all projects share the judges"},
		{r.After != 0 && r.Builtin != JudgeDown && r.Builtin != TrafficStopped, "after", "is only for judge_down and traffic_stopped"},
		{r.After < 0 || r.After > longestSilence, "after", "must be between 0s and 24h"},
		{r.Limit != nil && !isRate(*r.Limit), "limit", "must be a failure rate from 0 to below 1, such as 0.1 for 10%"},
		{!isRate(r.MinChange), "min_change", "must be a difference of failure rates from 0 to below 1, such as 0.02 for 2 points"},
		{r.Metric != "" && r.Webhook == "" && r.Slack == "", "webhook", "give the address to tell, as webhook or slack"},
		{!isAddress(r.Webhook), "webhook", "must be an http or https URL"},
		{!isAddress(r.Slack), "slack", "must be the URL of an incoming webhook, such as https://hooks.slack.com/services/…"},
	} {
		if check.faulty {
			return check.key, errors.New(check.message)
		}
	}
	for _, key := range []string{"range", "from", "to", "id", "metric", "metric_version", "show", "sort"} {
		if given.Has(key) {
			return "filter." + key, errors.New("does not apply to a rule, which chooses its own times and results")
		}
	}
	return "filter", r.Filter.Check()
}

func isAddress(address access.Secret) bool {
	u, err := url.Parse(strings.TrimSpace(string(address)))
	return address == "" || err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func (r Rule) covers(project string) bool {
	return project == "" || r.Project == "" || r.Project == project
}

// describe says what the rule watches, without its addresses.
func (r Rule) describe() string {
	what := map[Kind]string{
		JudgeDown: "a judge that does not answer", BudgetSpent: "a judge whose daily budget is spent", TrafficStopped: "an app whose traffic stops",
	}[r.Builtin]
	switch {
	case r.Limit != nil:
		what = fmt.Sprintf("the failure rate of %s, against a limit of %s", r.Metric, percent(*r.Limit))
	case r.Metric != "":
		what = fmt.Sprintf("the failure rate of %s, against its past and the version before", r.Metric)
	}
	if len(r.Filter.Values()) > 0 {
		what += ", with a filter"
	}
	return what
}

// route is one address. Its name stays when the address is corrected, so that waiting messages go to the new one.
type route struct {
	name    string
	address access.Secret
	slack   bool
}

func (r Rule) routes() (routes []route) {
	if r.Webhook != "" {
		routes = append(routes, route{r.Name + " webhook", r.Webhook, false})
	}
	if r.Slack != "" {
		routes = append(routes, route{r.Name + " slack", r.Slack, true})
	}
	return routes
}

// watch is a rule in one project.
type watch struct {
	Rule
	project string
	routes  []route
	// results is kept between looks, for a rule with a metric.
	results *results
}

// watches applies the rules to the projects. A built-in rule that is not
// written out tells every address of the project's other rules, once.
func watches(rules []Rule, projects []string) (all []*watch) {
	for _, project := range append([]string{""}, projects...) {
		var everyone []route
		for _, r := range rules {
			if !r.covers(project) {
				continue
			}
			if r.Builtin.isShared() == (project == "") {
				all = append(all, &watch{r, project, r.routes(), &results{}})
			}
			for _, to := range r.routes() {
				if r.Metric != "" && !slices.ContainsFunc(everyone, func(o route) bool { return o.address == to.address }) {
					everyone = append(everyone, to)
				}
			}
		}
		for _, kind := range builtins {
			written := slices.ContainsFunc(rules, func(r Rule) bool { return r.Builtin == kind && r.covers(project) })
			if !written && len(everyone) > 0 && kind.isShared() == (project == "") {
				all = append(all, &watch{Rule: Rule{Name: string(kind), Builtin: kind}, project: project, routes: everyone})
			}
		}
	}
	// The built-in rules are quick, so they do not wait for the others.
	slices.SortStableFunc(all, func(a, b *watch) int { return cmp.Compare(b.Builtin, a.Builtin) })
	return all
}
