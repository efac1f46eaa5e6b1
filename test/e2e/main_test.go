package e2e

import (
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestVersion(t *testing.T) {
	t.Parallel()
	out := apptest.Run(t, "--version")
	if name, number, _ := strings.Cut(strings.TrimSpace(out.Stdout), " "); out.Status != 0 || name != "collector-evaluator" || number == "" {
		t.Errorf("got %+v", out)
	}
}

// expectFailure checks for a failure told in one line that holds every phrase.
func expectFailure(t *testing.T, out apptest.Output, phrases ...string) {
	t.Helper()
	if out.Status == 0 || strings.Count(out.Stderr, "\n") != 1 {
		t.Errorf("want a failure in one line, got %+v", out)
	}
	for _, phrase := range phrases {
		if !strings.Contains(out.Stderr, phrase) {
			t.Errorf("%q lacks %q", out.Stderr, phrase)
		}
	}
}
