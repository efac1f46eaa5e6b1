package pages

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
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
	// Chosen has only the time and the dimensions.
	Chosen filter.Filter
	// Times are the range and the time zone, and Menus the rest.
	Times, Menus []menu
	// FromInput and ToInput are the bounds in that zone.
	FromInput, ToInput string
	// Kept are the filters that have no control, which a form passes on.
	Kept url.Values
	zone *time.Location
	// query has only these filters, and the time zone.
	query url.Values
}

// choices adds the dimensions to what filters can take. Each known one has an entry.
func (s *site) choices(ctx context.Context, read reader) (pagedb.FilterChoices, error) {
	choices, err := read.FilterChoices(ctx)
	if err != nil {
		return choices, err
	}
	if choices.Names, err = compare.ReadNames(ctx, read.tx); err != nil {
		return choices, err
	}
	values, err := dimensiondb.Choices(ctx, read.tx)
	choices.Dimensions = s.knownDimensions(values)
	return choices, err
}

func (s *site) knownDimensions(values map[string][]string) map[string][]string {
	known := map[string][]string{}
	for _, name := range slices.Concat(dimension.BuiltIn, s.Dimensions) {
		known[name] = values[name]
	}
	known[dimension.FailedTool] = values[dimension.Tool]
	return known
}

// dimensionNames lists those other than app and version, the built-in ones first.
func dimensionNames(choices pagedb.FilterChoices) []string {
	own := slices.DeleteFunc(slices.Sorted(maps.Keys(choices.Dimensions)), func(name string) bool { return slices.Contains(dimension.BuiltIn, name) })
	return slices.Concat(dimension.BuiltIn, own)
}

// trafficKeys are those that parseTraffic reads.
func trafficKeys(choices pagedb.FilterChoices) []string {
	return append([]string{"range", "from", "to", "tz", dimension.App, dimension.Version}, dimensionNames(choices)...)
}

// parseTraffic reads the time and the dimensions. A range of "custom" means from and to.
func parseTraffic(query url.Values, choices pagedb.FilterChoices, defaultRange string, now time.Time) (t traffic, err error) {
	if t.zone, err = zoneOf(query.Get("tz")); err != nil {
		return t, err
	}
	f := filter.Filter{Range: query.Get("range"), From: inZone(query.Get("from"), t.zone), To: inZone(query.Get("to"), t.zone)}
	if !f.Custom() {
		f = filter.Filter{Range: cmp.Or(strings.TrimSuffix(f.Range, "custom"), defaultRange)}
	} else {
		f.Range = ""
	}
	for _, name := range append(dimensionNames(choices), dimension.App, dimension.Version) {
		if value := query.Get(name); value != "" {
			f = f.With(name + "=" + value)
		}
	}
	t.Chosen, t.App, t.Version, t.Kept, t.query = f, f.App, f.Version, url.Values{}, f.Values()
	if t.From, t.To, err = f.Bounds(now); err != nil {
		return t, badAddress("%v.", err)
	}
	t.offerTimes(query.Get("tz"))
	t.Menus = append(t.Menus,
		openMenu("app", "App", "All apps", choices.Apps, t.App),
		openMenu("version", "Version", "All versions", choices.VersionsOf(t.App), t.Version))
	for _, name := range dimensionNames(choices) {
		// A menu of one value chooses nothing, and failed tools are reached from the breakdown.
		if values := choices.Dimensions[name]; len(values) > 1 && name != dimension.FailedTool || query.Get(name) != "" {
			m := openMenu(name, dimensionLabel(name), "All", values, query.Get(name))
			for i, o := range m.Options[1:] {
				m.Options[i+1].Label = choices.Names.Value(dimension.Pair(name, o.Value))
			}
			t.Menus = append(t.Menus, m)
		}
	}
	return t, nil
}

func dimensionLabel(name string) string {
	if name == dimension.App || name == dimension.Version || slices.Contains(dimension.BuiltIn, name) {
		return strings.ToUpper(name[:1]) + strings.ReplaceAll(name[1:], "_", " ")
	}
	return name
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
