package grouping_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// The figures that docs/developers/measurements.md gives. A change may only better them.
const (
	leastExactRecordings = 32
	leastRightTurns      = 700
	mostUnflaggedTurns   = 2
)

// TestWithoutItsOwnDialect reads each recording as that of a library that we had
// never seen: with the dialect that claims most of its spans switched off.
func TestWithoutItsOwnDialect(t *testing.T) {
	scripts := recordings(t)
	var read, exact, turns, right, unflagged int
	for _, folder := range slices.Sorted(maps.Keys(scripts)) {
		dialect := ownDialect(recordedTraces(t, folder, false))
		if dialect == "" {
			continue
		}
		t.Run(filepath.Base(folder), func(t *testing.T) {
			grouping.SwitchOff(t, dialect)
			found := grouping.Turns(recordedTraces(t, folder, false), recordedOptions).Turns
			faults := differences(scripts[folder], found)
			if read++; len(faults) == 0 {
				exact++
			}
			t.Logf("without %s, %d conversations differ\n%s", dialect, len(faults), strings.Join(faults, "\n"))

			var said [][2]string
			for _, script := range scripts[folder] {
				for _, turn := range script.Turns {
					said = append(said, [2]string{turn.Input, turn.Output})
				}
			}
			turns += len(said)
			for _, turn := range found {
				if i := slices.Index(said, [2]string{strings.TrimSpace(turn.Input), strings.TrimSpace(turn.Output)}); i >= 0 {
					right, said = right+1, slices.Delete(said, i, i+1)
				} else if len(turn.Flags) == 0 {
					unflagged++
					t.Logf("wrong and unflagged: %q > %q", turn.Input, turn.Output)
				}
			}
		})
	}
	t.Logf("%d of %d recordings are exact; %d of %d turns have the right text; %d others have no flag", exact, read, right, turns, unflagged)
	if exact < leastExactRecordings || right < leastRightTurns || unflagged > mostUnflaggedTurns {
		t.Errorf("want at least %d exact recordings and %d right turns, and at most %d others without a flag", leastExactRecordings, leastRightTurns, mostUnflaggedTurns)
	}
}

// ownDialect is empty for a library that has none. Nearly all write some GenAI
// attributes, so that dialect is a library's own only if no other claims a span.
func ownDialect(traces []telemetry.Trace) (dialect string) {
	spans := map[string]int{}
	for _, trace := range grouping.Inspect(traces, recordedOptions) {
		for _, span := range trace.Spans {
			if span.Producer != "" && span.Producer != "plain" && span.Producer != "inferred" {
				spans[span.Producer]++
			}
		}
	}
	if len(spans) > 1 {
		delete(spans, "otel-genai")
	}
	for _, name := range slices.Sorted(maps.Keys(spans)) {
		if spans[name] > spans[dialect] {
			dialect = name
		}
	}
	return dialect
}
