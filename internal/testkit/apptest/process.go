// Package apptest runs the real program for whole-binary tests. Their TestMain calls Main, or
// pgtest.Main if the package has other tests too.
package apptest

import (
	"bytes"
	"errors"
	"flag"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

// Patience bounds every wait. It is long, for loaded machines; passing tests never use it up.
const Patience = 90 * time.Second

// Main is pgtest.Main for a package of whole-binary tests. With -short it runs none of them.
func Main(m *testing.M) {
	if flag.Parse(); !testing.Short() {
		pgtest.Main(m)
	}
}

// Command returns the program with these arguments, and none of the user's
// settings in its environment. It is killed when the test ends.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Binary(t), args...)
	cmd.Env = Environment()
	return cmd
}

// Environment returns this process's environment, without the user's settings for the program.
func Environment() []string {
	return append(slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "EVALUATOR_") || strings.HasPrefix(setting, "OTEL_") || strings.HasPrefix(setting, "OPENAI_")
	}), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
}

// Output is what a finished command left.
type Output struct {
	Stdout, Stderr string
	Status         int
}

// Run runs the program to its end.
func Run(t testing.TB, args ...string) Output {
	t.Helper()
	return Finish(t, Command(t, args...))
}

// Finish runs a command to its end.
func Finish(t testing.TB, cmd *exec.Cmd) Output {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// File writes a file that lasts for the test, and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Eventually waits until check returns nil, and otherwise fails with its last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	if short, err := time.ParseDuration(os.Getenv("TEST_PATIENCE")); err == nil {
		deadline = time.Now().Add(short)
	}
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(25 * time.Millisecond)
	}
}

// log collects a process's output while tests read it.
type log struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buf.Write(p)
}

func (l *log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buf.String()
}

// UnusedAddress returns a loopback address for a program that cannot pick its own port.
func UnusedAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
