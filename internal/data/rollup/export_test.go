package rollup

import "testing"

// SplitAt has periods split into parts of about so many subjects.
func SplitAt(t *testing.T, subjects int) {
	before := subjectsAtOnce
	subjectsAtOnce = subjects
	t.Cleanup(func() { subjectsAtOnce = before })
}
