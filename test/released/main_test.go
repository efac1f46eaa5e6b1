// Package released checks, through the built program, that what a release
// promised still holds. The tests named TestRecord write the golden files, and
// run only under make record-release, against the release's own source.
package released

import (
	"flag"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

var (
	release  = flag.String("record", "", "write the golden files, as those of this release")
	testdata = flag.String("testdata", "testdata", "where the golden files are")
)

func TestMain(m *testing.M) {
	// Times go into digests, so they must be the same in every run.
	apptest.Epoch = time.Date(2026, time.January, 5, 9, 0, 0, 0, time.UTC)
	pgtest.Main(m)
}

func onlyWhenRecording(t *testing.T) {
	t.Helper()
	if *release == "" {
		t.Skip("runs under make record-release")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// succeeded returns what a command printed, and fails the test if the command failed.
func succeeded(t *testing.T, out apptest.Output) string {
	t.Helper()
	if out.Status != 0 {
		t.Fatalf("%+v", out)
	}
	return out.Stdout
}
