package postgres

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// The contents of a data directory.
const (
	pgdataDir  = "pgdata"
	socketDir  = "socket"
	logFile    = "postgres.log"
	usersLock  = "users.lock"
	keeperLock = "keeper.lock"
)

const (
	appName   = "collector-evaluator"
	superuser = "postgres"
	port      = "5432" // only names the socket file; nothing listens on TCP
)

// A socket's path is limited to 103 bytes on macOS, and Postgres and its
// clients each give meanings to commas, spaces and quotes in it.
var usableSocketDir = regexp.MustCompile(`^[\w/.-]{1,85}$`)

// cluster says where one server's files are and whose they are.
type cluster struct {
	dir       string
	sockets   string
	account   account
	temporary bool
	logger    *slog.Logger
}

// DefaultDir is the data directory to use when none is given.
func DefaultDir() string {
	home, err := os.UserHomeDir()
	switch xdg := os.Getenv("XDG_DATA_HOME"); {
	case isRoot():
		return filepath.Join("/var/lib", appName)
	case filepath.IsAbs(xdg):
		return filepath.Join(xdg, appName)
	case err != nil:
		return filepath.Join("/var/lib", appName)
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", appName)
	default:
		return filepath.Join(home, ".local", "share", appName)
	}
}

// PID is the process id of the Postgres server that is running in dataDir.
func PID(dataDir string) (int, error) {
	content, err := os.ReadFile(filepath.Join(dataDir, pgdataDir, "postmaster.pid"))
	if err != nil {
		return 0, err
	}
	first, _, _ := strings.Cut(string(content), "\n")
	pid, err := strconv.Atoi(first)
	if err != nil || pid <= 1 {
		return 0, fmt.Errorf("postmaster.pid names no server: %q", first)
	}
	return pid, nil
}

func dataDirMode() fs.FileMode {
	if isRoot() {
		return 0o711 // the server's account has to pass through
	}
	return 0o700
}

func newCluster(dataDir string, temporary bool, logger *slog.Logger) (*cluster, error) {
	dir, err := filepath.Abs(dataDir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, dataDirMode()); err != nil {
		return nil, fmt.Errorf("%w; choose another --data-dir", err)
	}
	// Every spelling of the directory has to lead to the same socket.
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	c := &cluster{dir: dir, temporary: temporary, logger: logger}
	if c.account, err = accountFor(c.path(pgdataDir)); err != nil {
		return nil, err
	}
	c.sockets = c.path(socketDir)
	if !usableSocketDir.MatchString(c.sockets) || !c.account.reaches(dir) {
		// Not TMPDIR, which may be long and may differ between two users of the server.
		sum := sha256.Sum256([]byte(dir))
		c.sockets = fmt.Sprintf("/tmp/%s-%d-%x", appName, c.account.UID, sum[:8])
	}
	return c, nil
}

func (c *cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *cluster) socket() string { return filepath.Join(c.sockets, ".s.PGSQL."+port) }

func (c *cluster) url() string {
	return "postgres:///postgres?host=" + c.sockets + "&port=" + port + "&user=" + superuser
}

func (c *cluster) makeSocketDir() error {
	err := os.Mkdir(c.sockets, 0o700)
	if err == nil {
		err = c.account.own(c.sockets)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return c.checkSocketDir()
}

// checkSocketDir guards the only access control that the server has.
func (c *cluster) checkSocketDir() error {
	info, err := os.Lstat(c.sockets)
	if err != nil {
		return err
	}
	if !info.IsDir() || info.Mode().Perm() != 0o700 || ownerOf(info).UID != c.account.UID {
		return fmt.Errorf("%s is not a private directory of user %d; remove it", c.sockets, c.account.UID)
	}
	return nil
}

// major is the Postgres version that wrote the data, or 0 if there is none yet.
func (c *cluster) major() (int, error) {
	content, err := os.ReadFile(filepath.Join(c.path(pgdataDir), "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		if entries, _ := os.ReadDir(c.path(pgdataDir)); len(entries) > 0 {
			return 0, fmt.Errorf("%s holds files but no PG_VERSION; restore it, or choose another --data-dir", c.path(pgdataDir))
		}
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(content)))
	if err != nil || major <= 0 {
		return 0, fmt.Errorf("%s/PG_VERSION holds %q, not a supported version", c.path(pgdataDir), content)
	}
	return major, nil
}
