package commands

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/postgres"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

func TestDatabaseOutageIsRetryableAndHeals(t *testing.T) {
	t.Parallel()
	proxy := pgtest.NewProxy(t, apptest.Database(t))
	s := apptest.Serve(t, apptest.Options{DatabaseURL: proxy.URL(), Config: apptest.CountTurns})
	request := apptest.Traces(apptest.Chat("c", 2)...)

	proxy.Cut()
	export, _ := s.Export(request)
	ready, _ := s.Get("/readyz")
	healthy, _ := s.Get("/healthz")
	if export != http.StatusServiceUnavailable || ready != http.StatusServiceUnavailable || healthy != http.StatusOK {
		t.Errorf("during the outage: export %d, readyz %d, healthz %d", export, ready, healthy)
	}

	proxy.Restore()
	apptest.Eventually(t, func() error {
		if status, body := s.Export(request); status != http.StatusOK {
			return fmt.Errorf("status %d: %q", status, body)
		}
		return nil
	})
	s.Await(apptest.CountRows, "1|ok|2|t")
	s.Stop()
}

func TestReceiverPushesBackWhenGroupingIsBehind(t *testing.T) {
	t.Parallel()
	config := apptest.CountTurns + "limits: {max_lag: 100ms}"
	receiving := apptest.Serve(t, apptest.Options{Config: config, Args: []string{"--roles=receive"}})
	request := apptest.Traces(apptest.Chat("c", 2)...)
	await := func(want int) {
		apptest.Eventually(t, func() error {
			if status, body := receiving.Export(request); status != want {
				return fmt.Errorf("status %d, want %d: %q", status, want, body)
			}
			return nil
		})
	}
	await(http.StatusServiceUnavailable)

	apptest.Serve(t, apptest.Options{Config: config, DatabaseURL: receiving.URL, Args: []string{"--roles=work"}})
	await(http.StatusOK)
	receiving.Await(apptest.CountRows, "1|ok|2|t")
}

func TestProcessesMigrateTogether(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	var wg sync.WaitGroup
	for i := range 3 {
		wg.Go(func() {
			t.Run(fmt.Sprint(i), func(t *testing.T) { apptest.Serve(t, apptest.Options{DatabaseURL: url}).Stop() })
		})
	}
	wg.Wait()
	apptest.Connect(t, url).Expect(`SELECT count(*) = count(DISTINCT version_id) FROM evaluator.migrations`, "t")
}

func TestOlderReleaseRefusesANewerSchema(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{})
	s.Stop()
	s.Rows(`INSERT INTO evaluator.migrations (version_id, is_applied) VALUES (9999, true)`)
	apptest.ExpectFailure(t, s.Run("serve", "--roles=work", "--web=127.0.0.1:0"), "schema version 9999", "newer release")
}

func TestBuiltInPostgresKeepsDataAndLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	// Not t.TempDir: as root, Postgres runs under an account that must reach it.
	parent, err := os.MkdirTemp("", "serve")
	if err != nil || os.Chmod(parent, 0o755) != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(parent) })
	dir := filepath.Join(parent, "data")
	s := apptest.Serve(t, apptest.Options{DataDir: dir, Config: apptest.CountTurns})
	s.Send(apptest.Chat("c", 2)...)
	pid, err := postgres.PID(dir)
	if err != nil {
		t.Fatal(err)
	}

	s.Kill()
	apptest.Eventually(t, func() error {
		if !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			return errors.New("postgres outlives the server")
		}
		return nil
	})
	if out := s.Run("sql", "--format=json", "SELECT count(*) FROM eval.spans"); out.Stdout != `{"count":3}`+"\n" {
		t.Errorf("without a server, got %+v", out)
	}

	s.Start()
	apptest.Eventually(t, func() error {
		if out := s.Run("sql", "--format=csv", "SELECT score FROM eval.scores WHERE metric = 'turn_count'"); out.Stdout != "score\n2\n" {
			return fmt.Errorf("beside the server, got %+v", out)
		}
		return nil
	})
	s.Stop()
}

func TestStartUpMistakesGetOneSentence(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	down := pgtest.NewProxy(t, apptest.Database(t))
	down.Cut()

	for _, c := range []struct{ args, phrases []string }{
		{[]string{"--http", taken.Addr().String()}, []string{"already in use", "--http"}},
		{[]string{"--http", "4318"}, []string{"HOST:PORT"}},
		{nil, []string{"cannot connect to Postgres", "--database-url"}},
		{[]string{"--database-url", "postgres://u:hunter2@127.0.0.1:port/db"}, []string{"database URL is not valid"}},
		{[]string{"--judge-model", "gpt-5-mini"}, []string{"OPENAI_API_KEY"}},
		{[]string{"--idle", "0s"}, []string{"idle: must be more than 0"}},
		{[]string{"--config", apptest.File(t, "c.yaml", "gap: 1h\nidel: 5m")}, []string{"c.yaml, line 2: idel: unknown key"}},
	} {
		out := apptest.Run(t, append([]string{"serve", "--grpc=127.0.0.1:0", "--http=127.0.0.1:0", "--web=127.0.0.1:0", "--database-url", down.URL()}, c.args...)...)
		apptest.ExpectFailure(t, out, c.phrases...)
		if strings.Contains(out.Stderr, "hunter2") {
			t.Errorf("the password is in %q", out.Stderr)
		}
	}
}

func TestFlagBeatsEnvironmentBeatsFile(t *testing.T) {
	t.Parallel()
	file, environment, flag := pgtest.URL(t), pgtest.URL(t), pgtest.URL(t)
	config := apptest.File(t, "c.yaml", fmt.Sprintf("database_url: %q", file))
	for want, c := range map[string]struct{ environment, flag string }{
		file: {}, environment: {environment: environment}, flag: {environment, flag},
	} {
		cmd := apptest.Command(t, "sql", "--url", "--config", config)
		cmd.Env = append(cmd.Env, "EVALUATOR_DATABASE_URL="+c.environment)
		if c.flag != "" {
			cmd.Args = append(cmd.Args, "--database-url", c.flag)
		}
		if out := apptest.Finish(t, cmd); out.Stdout != want+"\n" {
			t.Errorf("want %s, got %+v", want, out)
		}
	}
}
