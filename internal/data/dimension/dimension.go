// Package dimension names what turns, conversations and scores are sliced by.
//
// A value is written with its dimension as a pair, such as language=de. A turn
// has its own pairs. A batch has every pair of its turns, the categories of its
// results, and what was assigned to it. A turn takes from its batch the
// dimensions that it lacks, but for tools and other turns' categories.
package dimension

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The built-in dimensions.
const (
	App         = "app"
	Version     = "version"
	Environment = "environment"
	Model       = "model"
	Language    = "language"
	Topic       = "topic"
	// A turn has a pair of Tool for each call, and one of FailedTool for each that failed.
	Tool       = "tool"
	FailedTool = "failed_tool"
)

// BuiltIn lists them, less app and version, which have columns of their own.
var BuiltIn = []string{Environment, Model, Tool, FailedTool, Language, Topic}

const (
	// None stands for the lack of a value.
	None = "(none)"
	// Other stands for the values past MostValues.
	Other = "other"
	// MostValues is how many values a dimension of a project can have in use.
	MostValues = 200
	// MostOwn is how many dimensions the config can add.
	MostOwn = 20

	longestValue = 200
)

// Pair writes a value with its dimension. A long value is cut.
func Pair(name, value string) string {
	if len(value) > longestValue {
		value = fmt.Sprintf("%.*s", longestValue, value)
	}
	return name + "=" + value
}

// Split is the reverse of Pair.
func Split(pair string) (name, value string) {
	name, value, _ = strings.Cut(pair, "=")
	return name, value
}

// OfMetric names the dimension of a metric's categories, which must not mix with a built-in one. evaluator.category_pair agrees.
func OfMetric(metric string) string {
	if metric == App || metric == Version || slices.Contains(BuiltIn, metric) {
		return metric + "_category"
	}
	return metric
}

// IsOfCall says whether a dimension describes tool calls, and so only the turn that made them.
func IsOfCall(name string) bool { return name == Tool || name == FailedTool }

// Values returns the distinct values of each dimension, in the order of the pairs.
func Values(pairs []string) map[string][]string {
	values := map[string][]string{}
	for _, pair := range pairs {
		if name, value := Split(pair); !slices.Contains(values[name], value) {
			values[name] = append(values[name], value)
		}
	}
	return values
}

// Inherit returns a turn's pairs with those that it takes from its batch's, sorted.
func Inherit(own, ofBatch []string) []string {
	all := slices.Clone(own)
	for _, pair := range ofBatch {
		name, _ := Split(pair)
		prefix := pair[:len(name)+1]
		if !IsOfCall(name) && !slices.ContainsFunc(own, func(p string) bool { return strings.HasPrefix(p, prefix) }) {
			all = append(all, pair)
		}
	}
	slices.Sort(all)
	return all
}

var validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,39}$`)

// ValidName says whether a name can stand in an address and in an expression.
func ValidName(name string) bool { return validName.MatchString(name) }
