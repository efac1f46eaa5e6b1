package grouping

import (
	"slices"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
)

// SwitchOff has spans read without one dialect until the test ends. No parallel
// test may be running.
func SwitchOff(t *testing.T, dialect string) {
	all, keys := dialects, factKeys
	t.Cleanup(func() { dialects, factKeys = all, keys })
	dialects = slices.DeleteFunc(slices.Clone(all), func(d *step.Dialect) bool { return d.Name == dialect })
	factKeys = factKeysOf(dialects)
}
