// Package realserver lets the clients' tests run the built program through
// apptest, which otherwise needs the program's own main function.
package realserver

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/apptest"
)

const binaryVariable = "BINARY"

// Main runs the tests or, in a child process, becomes the program. Call it from TestMain.
func Main(m *testing.M) {
	apptest.Main(m, func() { log.Fatal(syscall.Exec(os.Getenv(binaryVariable), os.Args, os.Environ())) })
}

// Serve starts the program that $BINARY names, or else builds it. The test
// itself cannot be parallel; its subtests can.
func Serve(t *testing.T, o apptest.Options) *apptest.Server {
	t.Helper()
	if os.Getenv(binaryVariable) == "" {
		binary := filepath.Join(t.TempDir(), "collector-evaluator")
		build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", binary,
			"github.com/collector-evaluator/collector-evaluator/cmd/collector-evaluator")
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("build the server: %v\n%s", err, output)
		}
		t.Setenv(binaryVariable, binary)
	}
	return apptest.Serve(t, o)
}
