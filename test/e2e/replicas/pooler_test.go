package replicas

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// pooled returns the URL of a PgBouncer before a new database.
func pooled(t *testing.T, mode string) string {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		t.Skip("needs pgbouncer")
	}
	direct, err := pgconn.ParseConfig(apptest.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	// It refuses to run as root, so its folder must be open to Postgres's account.
	dir, err := os.MkdirTemp("", "pooler")
	t.Cleanup(func() { os.RemoveAll(dir) })
	config := filepath.Join(dir, "pgbouncer.ini")
	if err := errors.Join(err, os.Chmod(dir, 0o777), os.WriteFile(config, fmt.Appendf(nil,
		"[databases]\nd = host=%s port=%d dbname=%s user=%s password='%s'\n[pgbouncer]\nunix_socket_dir = %s\nauth_type = any\npool_mode = %s\n",
		direct.Host, direct.Port, direct.Database, direct.User, cmp.Or(direct.Password, "none"), dir, mode), 0o644)); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, config)
	if info, err := os.Stat(direct.Host); err == nil && os.Geteuid() == 0 {
		owner := info.Sys().(*syscall.Stat_t)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	apptest.Eventually(t, func() error { _, err := os.Stat(filepath.Join(dir, ".s.PGSQL.6432")); return err })
	return "postgres://any@/d?port=6432&host=" + dir
}

func TestAPoolerInTransactionModeIsRefused(t *testing.T) {
	t.Parallel()
	url := pooled(t, "transaction")
	for _, command := range [][]string{{"check"}, {"erase", "--conversation=c"}} {
		if out := apptest.Run(t, append(command, "--database-url", url)...); out.Status == 0 || !strings.Contains(out.Stderr, "pool_mode = session") {
			t.Errorf("%s: %+v", command, out)
		}
	}
}

func TestAPoolerInSessionModeWorks(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns, DatabaseURL: pooled(t, "session")})
	s.Send(apptest.Chat("c", 2)...)
	s.Await(apptest.CountRows, "1|ok|2|t")
}
