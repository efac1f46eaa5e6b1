package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// account is who Postgres runs as: the current user, unless that is root,
// which Postgres refuses.
type account struct{ UID, GID uint32 }

func isRoot() bool { return os.Geteuid() == 0 }

func accountFor(pgdata string) (account, error) {
	if !isRoot() {
		return account{uint32(os.Geteuid()), uint32(os.Getegid())}, nil
	}
	if info, err := os.Stat(pgdata); err == nil && ownerOf(info).UID != 0 {
		return ownerOf(info), nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if u, err := user.Lookup(name); err == nil {
			uid, uidErr := strconv.ParseInt(u.Uid, 10, 64) // macOS has negative ids
			gid, gidErr := strconv.ParseInt(u.Gid, 10, 64)
			return account{uint32(uid), uint32(gid)}, errors.Join(uidErr, gidErr)
		}
	}
	return account{}, errors.New(`it cannot run as root, and there is no "postgres" or "nobody" account; run as another user, or pass --database-url`)
}

func ownerOf(info fs.FileInfo) account {
	stat := info.Sys().(*syscall.Stat_t)
	return account{stat.Uid, stat.Gid}
}

func (a account) own(path string) error {
	if !isRoot() {
		return nil
	}
	return os.Lchown(path, int(a.UID), int(a.GID))
}

// reaches reports whether the account may enter dir and each of its parents.
func (a account) reaches(dir string) bool {
	if !isRoot() {
		return true
	}
	for ; dir != "/"; dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err != nil {
			return false
		}
		search := fs.FileMode(0o001)
		if owner := ownerOf(info); owner.UID == a.UID {
			search = 0o100
		} else if owner.GID == a.GID {
			search = 0o010
		}
		if info.Mode()&search == 0 {
			return false
		}
	}
	return true
}

// command prepares a program to run as the account. It sees neither our
// secrets nor the user's PG* variables.
func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH"} {
		if value := os.Getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if isRoot() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: a.UID, Gid: a.GID}
	}
	return cmd
}

// startIn starts cmd with dir as its PGDATA. Where the account may not walk to
// dir (under /root, say), the process inherits it as an open descriptor, so
// that no permission has to be widened.
func (a account) startIn(dir string, cmd *exec.Cmd) error {
	if !a.reaches(filepath.Dir(dir)) {
		if runtime.GOOS != "linux" {
			return fmt.Errorf("user %d, who runs it in place of root, cannot reach %s; choose a --data-dir such as %s", a.UID, dir, DefaultDir())
		}
		opened, err := os.Open(dir)
		if err != nil {
			return err
		}
		defer opened.Close()
		cmd.ExtraFiles = []*os.File{opened}
		dir = "/proc/self/fd/3"
	}
	cmd.Env = append(cmd.Env, "PGDATA="+dir)
	return cmd.Start()
}
