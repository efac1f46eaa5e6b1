package filter

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
)

// Pairs returns the dimensions that the filter asks for, app and version too, such as language=de.
func (f Filter) Pairs() (pairs []string) {
	values := f.Values()
	for _, name := range slices.Concat([]string{dimension.App, dimension.Version}, dimension.BuiltIn, slices.Sorted(maps.Keys(f.Dimensions))) {
		if value := values.Get(name); value != "" {
			pairs = append(pairs, dimension.Pair(name, value))
		}
	}
	return pairs
}

// With returns the filter with some keys set, each written as a pair. A key that is no field's is a dimension's.
func (f Filter) With(pairs ...string) Filter {
	own := maps.Clone(f.Dimensions)
	for _, pair := range pairs {
		name, text := dimension.Split(pair)
		isField := false
		f.fields(func(key string, value *string) {
			if key == name {
				*value, isField = text, true
			}
		})
		if own == nil && !isField {
			own = map[string]string{}
		}
		if !isField {
			own[name] = text
		}
	}
	f.Dimensions = own
	return f
}

// String is the reverse of Parse.
func (f Filter) String() string {
	values := f.Values()
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values.Get(key)
		if strings.ContainsAny(value, `=,&"`) || value != strings.TrimSpace(value) {
			value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
		}
		terms = append(terms, key+"="+value)
	}
	return strings.Join(terms, ", ")
}

var (
	termKey     = regexp.MustCompile(`^[\s,&]*([A-Za-z][\w.-]*)\s*=\s*`)
	quotedValue = regexp.MustCompile(`^"((?:[^"]|"")*)"`)
	nextTerm    = regexp.MustCompile(`[\s,&]+[A-Za-z][\w.-]*\s*=`)
	// aliases are the names that flags and views have for some keys.
	aliases = map[string]string{"since": "from", "until": "to", "app_version": "version", "app-version": "version", "user_id": "user", "search": "q"}
)

// Parse reads a filter on one line, such as: version=2.4, language=de, from=7d.
// A value in double quotes may hold anything, with "" for a quote.
func Parse(text string) (Filter, error) {
	values := url.Values{}
	for rest := text; strings.Trim(rest, " ,&") != ""; {
		found := termKey.FindStringSubmatch(rest)
		if found == nil {
			return Filter{}, fmt.Errorf("%.60q is not a filter: write it as version=2.4, language=de, from=7d", rest)
		}
		key, value := cmp.Or(aliases[found[1]], found[1]), rest[len(found[0]):]
		if quoted := quotedValue.FindStringSubmatch(value); quoted != nil {
			value, rest = strings.ReplaceAll(quoted[1], `""`, `"`), value[len(quoted[0]):]
		} else if next := nextTerm.FindStringIndex(value); next != nil {
			value, rest = value[:next[0]], value[next[0]:]
		} else {
			value, rest = strings.TrimRight(value, " ,&"), ""
		}
		switch {
		case value == "":
			return Filter{}, fmt.Errorf("%s has no value", key)
		case values.Has(key):
			return Filter{}, fmt.Errorf("%s is given twice", key)
		}
		values.Set(key, value)
	}
	if values.Has("range") && (values.Has("from") || values.Has("to")) {
		return Filter{}, errors.New("give range, or from and to, not both")
	}
	return FromValues(values, slices.Collect(maps.Keys(values))...)
}

// CheckDimensions refuses a misspelt dimension, which would match nothing.
func (f Filter) CheckDimensions(known []string) error {
	for _, name := range slices.Sorted(maps.Keys(f.Dimensions)) {
		if !slices.Contains(Keys(known...), name) {
			return fmt.Errorf("%.40q is not a filter or a dimension; there are %s", name, strings.Join(Keys(known...), ", "))
		}
	}
	return nil
}
