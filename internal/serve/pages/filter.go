package pages

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

const day = 24 * time.Hour

// option is an entry of a menu.
type option struct {
	Value, Label string
	Selected     bool
}

// menu is a filter with a fixed set of values. The first is the default.
type menu struct {
	Name, Label string
	Options     []option
}

// choose marks the value that the query has, and returns it.
func (m *menu) choose(query url.Values) (string, error) {
	asked := query.Get(m.Name)
	var known []string
	for i, o := range m.Options {
		if asked == "" || o.Value == asked {
			m.Options[i].Selected = true
			return o.Value, nil
		}
		if o.Value != "" {
			known = append(known, o.Value)
		}
	}
	return "", badAddress("%s is %.40q, and must be one of: %s.", m.Name, asked, strings.Join(known, ", "))
}

// openMenu offers the values seen so far, and also takes any other.
func openMenu(name, label, anyLabel string, values []string, chosen string) menu {
	m := menu{name, label, []option{{Label: anyLabel}}}
	if chosen != "" && !slices.Contains(values, chosen) {
		values = append([]string{chosen}, values...)
	}
	for _, value := range values {
		m.Options = append(m.Options, option{value, value, value == chosen})
	}
	return m
}

type period struct {
	value, label string
	length       time.Duration
}

var periods = []period{
	{"24h", "Last 24 hours", day}, {"7d", "Last 7 days", 7 * day}, {"30d", "Last 30 days", 30 * day},
	{"90d", "Last 90 days", 90 * day}, {"all", "All time", 0},
}

func lengthOf(value string, among []period) time.Duration {
	return among[slices.IndexFunc(among, func(p period) bool { return p.value == value })].length
}

var earliest, latest = filter.Earliest, filter.Latest

// traffic is the filters that the overview and the list share.
type traffic struct {
	pagedb.Slice
	Menus []menu
	// Kept are the filters that have no control, which a form passes on.
	Kept url.Values
	// query has only these filters.
	query url.Values
}

// parseTraffic reads the time, app and version. A range of "custom" means from and to.
func parseTraffic(query url.Values, choices pagedb.FilterChoices, defaultRange string, now time.Time) (t traffic, err error) {
	f := filter.Filter{Range: query.Get("range"), From: query.Get("from"), To: query.Get("to"), App: query.Get("app"), Version: query.Get("version")}
	if !f.Custom() {
		f.Range, f.From, f.To = cmp.Or(f.Range, defaultRange), "", ""
	}
	t = traffic{Slice: pagedb.Slice{App: f.App, Version: f.Version}, Kept: url.Values{}, query: f.Values()}
	if t.From, t.To, err = f.Bounds(now); err != nil {
		return t, badAddress("%v.", err)
	}
	times := menu{Name: "range", Label: "Time"}
	for _, p := range periods {
		times.Options = append(times.Options, option{p.value, p.label, p.value == f.Range})
	}
	if f.Custom() {
		t.Kept = filter.Filter{From: f.From, To: f.To}.Values()
		times.Options = append(times.Options, option{"custom", describeRange(t.From, t.To), true})
	}
	t.Menus = []menu{times,
		openMenu("app", "App", "All apps", choices.Apps, t.App),
		openMenu("version", "Version", "All versions", choices.Versions, t.Version)}
	return t, nil
}

func describeRange(from, to time.Time) string {
	const layout = "2 Jan 15:04"
	switch {
	case from.Equal(earliest):
		return "Before " + to.Format(layout) + " UTC"
	case to.Equal(latest):
		return "Since " + from.Format(layout) + " UTC"
	case from.Truncate(day).Equal(to.Truncate(day)):
		return fmt.Sprintf("%s–%s UTC", from.Format(layout), to.Format("15:04"))
	}
	return fmt.Sprintf("%s – %s UTC", from.Format(layout), to.Format(layout))
}

// onlyKeys refuses a misspelt filter, which would otherwise seem to match everything.
func onlyKeys(query url.Values, known ...string) error {
	for _, key := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(known, key) {
			return badAddress("%.40q is not a filter of this page. It has: %s.", key, strings.Join(known, ", "))
		}
	}
	return nil
}
