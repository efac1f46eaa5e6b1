package apptest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Path returns where a file of the repository is, given its path from the root.
func Path(name string) string { return filepath.Join(root(), name) }

var root = sync.OnceValue(func() string {
	dir, _ := os.Getwd() // a test runs in its package's folder
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
})

// Binary returns the program's path. It is built in bin/test on first use, with
// the race detector if the test has it. Tests that run it are not for go test -short.
func Binary(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the whole program")
	}
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	path, flags := Path("bin/test/collector-evaluator"), []string{"build", "-buildvcs=false", "-ldflags=-w"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		path, flags = path+"-race", append(flags, "-race")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	// Packages are tested side by side. The first links the program, and the others find it up to date.
	lock, err := os.Open(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	if output, err := exec.Command("go", append(flags, "-o", path, Path("cmd/collector-evaluator"))...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the program: %w\n%s", err, output)
	}
	return path, touchSources()
})

// touchSources makes go test's cache depend on the program, which it does for the folders that a test reads.
func touchSources() error {
	for _, top := range strings.Fields("cmd conversation evaluator grouping internal judge metrics migrations receiver storage go.sum") {
		err := filepath.WalkDir(Path(top), func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "testdata" {
				return filepath.SkipDir
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
