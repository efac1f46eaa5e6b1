package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// With this variable set, the test binary stands in for a command: it opens the
// directory named ("temporary" for none), prints the path and holds it until
// its standard input ends.
const holdEnv = "POSTGRES_TEST_HOLD"

func TestMain(m *testing.M) {
	dir := os.Getenv(holdEnv)
	if dir == "" {
		os.Exit(m.Run())
	}
	var s *Server
	var err error
	if dir == "temporary" {
		s, err = OpenTemporary(context.Background(), nil)
	} else {
		s, err = Open(context.Background(), dir, nil)
	}
	if err == nil {
		fmt.Println(s.cluster.dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		err = s.Close()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type holder struct {
	*exec.Cmd
	stdin io.Closer
	dir   string
}

func hold(t *testing.T, dir string) holder {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), must(os.Executable()))
	cmd.Env = append(os.Environ(), holdEnv+"="+dir)
	cmd.Stderr = os.Stderr
	stdin, stdout := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	return holder{cmd, stdin, strings.TrimSpace(line)}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error that says %q", err, part)
		}
	}
}

// reachableDir is one that the server's account can enter when the tests run as root.
func reachableDir(t *testing.T) string {
	t.Helper()
	dir := must(os.MkdirTemp("/tmp", "pg"))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	check(t, os.Chmod(dir, 0o755))
	return dir
}

func mustOpen(t *testing.T, dir string) *Server {
	t.Helper()
	s, err := Open(t.Context(), dir, nil)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func query(ctx context.Context, s *Server, statement string) (string, error) {
	conn, err := pgx.Connect(ctx, s.URL())
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, statement).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func wantValue(t *testing.T, s *Server, statement, want string) {
	t.Helper()
	if got, err := query(t.Context(), s, statement); got != want || err != nil {
		t.Errorf("%s: got %q, %v; want %q", statement, got, err, want)
	}
}

const (
	writeNote = "create table notes as select 'kept' as note; select note from notes"
	readNote  = "select note from notes"
)

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func gone(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("creates a cluster of its own, which takes seconds")
	}
}

func TestDataOutlivesTheServer(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(reachableDir(t), "data")
	s := mustOpen(t, dir)
	wantValue(t, s, writeNote, "kept")
	for setting, want := range map[string]string{
		"fsync": "on", "listen_addresses": "", "server_encoding": "UTF8", "timezone": "UTC", "jit": "off",
	} {
		wantValue(t, s, "show "+setting, want)
	}
	wantValue(t, s, "select current_setting('wal_compression') <> 'off'", "t")
	wantValue(t, s, "select lower('ÉЖ') = 'éж' and 'Ärger' ilike 'äR%' or datctype = 'C' from pg_database where datname = 'postgres'", "t")
	if mode := must(os.Stat(s.cluster.sockets)).Mode().Perm(); mode != 0o700 {
		t.Errorf("the socket's directory has mode %o", mode)
	}

	pid := must(s.PID())
	check(t, s.Close())
	if !gone(pid) {
		t.Error("Postgres was still running when Close returned")
	}
	wantValue(t, mustOpen(t, dir), readNote, "kept")
}

func TestAwkwardDirectory(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	parent := reachableDir(t)
	if runtime.GOOS == "linux" {
		check(t, os.Chmod(parent, 0o700)) // like /root
	}
	dir := filepath.Join(parent, `it's "my" data, 100% é & $more`, strings.Repeat("long", 40))
	s := mustOpen(t, dir)
	wantValue(t, s, writeNote, "kept")

	link := filepath.Join(parent, "link")
	check(t, os.Symlink(dir, link))
	wantValue(t, mustOpen(t, link), readNote, "kept")
	if mode := must(os.Stat(parent)).Mode().Perm(); runtime.GOOS == "linux" && mode != 0o700 {
		t.Errorf("the parent's mode became %o", mode)
	}
}

func TestUsersComeAndGo(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	dir := reachableDir(t)
	var users sync.WaitGroup
	for user := range 6 {
		users.Go(func() {
			for range 4 {
				s, err := Open(t.Context(), dir, nil)
				if err != nil {
					t.Error(err)
					return
				}
				wantValue(t, s, fmt.Sprintf("select %d from pg_sleep(%[1]d / 100.0)", user), fmt.Sprint(user))
				if err := s.Close(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	users.Wait()
	eventually(t, "the server stops", func() bool { return available(filepath.Join(dir, keeperLock), syscall.LOCK_EX) })
}

func TestConnectionsOutliveTheProcessThatStartedTheServer(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	first := hold(t, reachableDir(t))
	s := mustOpen(t, first.dir)
	conn := must(pgx.Connect(t.Context(), s.URL()))
	defer conn.Close(t.Context())

	check(t, first.stdin.Close())
	check(t, first.Wait())
	check(t, conn.Ping(t.Context()))
}

func TestKillLeavesNoOrphan(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	user := hold(t, reachableDir(t))
	pid := must(PID(user.dir))
	check(t, user.Process.Kill())
	eventually(t, "Postgres exits", func() bool { return gone(pid) })
	wantValue(t, mustOpen(t, user.dir), "select 1", "1")
}

func TestKillLeavesNoTemporaryFiles(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	user := hold(t, "temporary")
	check(t, user.Process.Kill())
	eventually(t, "the directory is removed", func() bool {
		_, err := os.Stat(user.dir)
		return errors.Is(err, fs.ErrNotExist)
	})
}

func TestRestartAfterPostgresDies(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := mustOpen(t, reachableDir(t))
	wantValue(t, s, writeNote, "kept")
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		killed := must(s.PID())
		check(t, syscall.Kill(killed, signal))
		awaitRestart(t, s, killed)
	}
}

func TestRestartAfterTheKeeperDies(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("finds the keeper through /proc")
	}
	s := mustOpen(t, reachableDir(t))
	wantValue(t, s, writeNote, "kept")
	pid := must(s.PID())
	_, parent, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), "PPid:")
	var keeper int
	must(fmt.Sscan(parent, &keeper))
	check(t, syscall.Kill(keeper, syscall.SIGKILL))
	awaitRestart(t, s, pid)
}

func awaitRestart(t *testing.T, s *Server, oldPID int) {
	t.Helper()
	eventually(t, "a new server has the data", func() bool {
		pid, err := s.PID()
		note, _ := query(t.Context(), s, readNote)
		return err == nil && pid != oldPID && note == "kept"
	})
}

func TestFailedStartQuotesTheServer(t *testing.T) {
	t.Parallel()
	dir := reachableDir(t)
	check(t, mustOpen(t, dir).Close())
	check(t, os.WriteFile(filepath.Join(dir, pgdataDir, "postgresql.auto.conf"), []byte("no_such_setting = 1\n"), 0o600))
	_, err := Open(t.Context(), dir, nil)
	wantError(t, err, "did not start", "no_such_setting")
}

func TestDataThatCannotBeServedIsLeftAlone(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, content, want string }{
		{"PG_VERSION", "99\n", "Postgres 99"},
		{"PG_VERSION", "9.6\n", "not a supported version"},
		{"notes.txt", "mine", "no PG_VERSION"},
	} {
		dir := reachableDir(t)
		file := filepath.Join(dir, pgdataDir, c.file)
		check(t, os.Mkdir(filepath.Dir(file), 0o700))
		check(t, os.WriteFile(file, []byte(c.content), 0o600))
		_, err := Open(t.Context(), dir, nil)
		wantError(t, err, c.want)
		if got := string(must(os.ReadFile(file))); got != c.content {
			t.Errorf("%s now holds %q", c.file, got)
		}
	}
}

func TestSocketDirectoryMustBePrivate(t *testing.T) {
	t.Parallel()
	c := must(newCluster(reachableDir(t), false, nil))
	check(t, c.makeSocketDir())
	check(t, os.Chmod(c.sockets, 0o755))
	wantError(t, c.makeSocketDir(), "not a private directory")
}
