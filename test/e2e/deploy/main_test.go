// Package deploy tests the Helm chart and the Grafana dashboard.
package deploy

import (
	"os"
	"syscall"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestMain(m *testing.M) {
	syscall.Umask(0o022) // A pod's user must be able to read what we write for it.
	apptest.Main(m)
}

// read returns a file of the repository.
func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(apptest.Path(name))
	check(t, err)
	return string(content)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
