// Package postgres runs a private Postgres server for a data directory, for as
// long as any process is using that directory.
//
// Two file locks coordinate the processes, and the kernel releases both when
// their holder dies, however it dies:
//
//   - Every user holds users.lock, shared, from Open to Close.
//   - The keeper holds keeper.lock. It is a second copy of this executable and
//     the parent of Postgres. It waits for users.lock, exclusively, then stops
//     Postgres and exits. It also exits when Postgres does.
//
// Any user that finds keeper.lock free starts a keeper and hands it the lock.
// That one rule covers the first start, a dead Postgres and a dead keeper. As
// no user is the server's parent, users come and go without dropping each
// other's connections.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	pollInterval  = 10 * time.Millisecond
	watchInterval = 250 * time.Millisecond
	maxRetryDelay = 10 * time.Second
	stopTimeout   = time.Minute
)

// Server is one user's hold on the Postgres of a data directory.
type Server struct {
	cluster *cluster
	users   *os.File

	stopWatching context.CancelFunc
	watcher      sync.WaitGroup
	closeOnce    sync.Once
	closeErr     error
}

// Open starts the server of dataDir, creating it if need be, or joins the one
// that is running. The context bounds only the start. The logger may be nil.
func Open(ctx context.Context, dataDir string, logger *slog.Logger) (*Server, error) {
	return open(ctx, dataDir, false, logger)
}

// OpenTemporary starts a server that skips fsync and whose files are removed
// when it is closed or this process dies.
func OpenTemporary(ctx context.Context, logger *slog.Logger) (*Server, error) {
	dir, err := os.MkdirTemp("", "collector-evaluator-")
	if err != nil {
		return nil, fmt.Errorf("embedded Postgres: %w", err)
	}
	var s *Server
	if err = os.Chmod(dir, dataDirMode()); err == nil {
		s, err = open(ctx, dir, true, logger)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return s, nil
}

func open(ctx context.Context, dataDir string, temporary bool, logger *slog.Logger) (_ *Server, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("embedded Postgres in %s: %w", dataDir, err)
		}
	}()
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	c, err := newCluster(dataDir, temporary, logger)
	if err != nil {
		return nil, err
	}
	// This waits while a keeper is shutting down.
	users, err := waitForLock(ctx, c.path(usersLock), syscall.LOCK_SH)
	if err != nil {
		return nil, err
	}
	if err := c.ensureRunning(ctx); err != nil {
		return nil, errors.Join(err, users.Close())
	}
	s := &Server{cluster: c, users: users}
	ctx, s.stopWatching = context.WithCancel(context.WithoutCancel(ctx))
	s.watcher.Go(func() { s.watch(ctx) })
	return s, nil
}

// URL is the connection URL, for pgx or psql. Restarts do not change it.
func (s *Server) URL() string { return s.cluster.url() }

// PID is the process id of the Postgres server. A restart changes it.
func (s *Server) PID() (int, error) { return PID(s.cluster.dir) }

// Close gives up this hold. The last user to leave waits for the server to
// stop. Close is safe to repeat.
func (s *Server) Close() error {
	s.closeOnce.Do(func() {
		s.stopWatching()
		s.watcher.Wait()
		s.closeErr = errors.Join(s.users.Close(), s.awaitStopIfUnused())
	})
	return s.closeErr
}

// watch restarts the server whenever its keeper is gone.
func (s *Server) watch(ctx context.Context) {
	c := s.cluster
	for delay := watchInterval; sleep(ctx, delay) == nil; {
		if !available(c.path(keeperLock), syscall.LOCK_EX) {
			continue
		}
		c.logger.Warn("the embedded Postgres stopped; starting it again", "log", c.path(logFile))
		if err := c.ensureRunning(ctx); err != nil && ctx.Err() == nil {
			delay = min(2*delay, maxRetryDelay)
			c.logger.Error("could not restart the embedded Postgres", "error", err, "retry_in", delay)
		} else {
			delay = watchInterval
		}
	}
}

func (s *Server) awaitStopIfUnused() error {
	c := s.cluster
	for deadline := time.Now().Add(stopTimeout); time.Now().Before(deadline); time.Sleep(pollInterval) {
		if c.temporary {
			// The keeper removes the files; if it has died, that falls to us.
			if _, err := os.Stat(c.dir); err != nil || available(c.path(keeperLock), syscall.LOCK_EX) {
				return os.RemoveAll(c.dir)
			}
			continue
		}
		stopped := !held(c.path(keeperLock), syscall.LOCK_EX)
		othersRemain := held(c.path(usersLock), syscall.LOCK_EX) && available(c.path(usersLock), syscall.LOCK_SH)
		if stopped || othersRemain {
			return nil
		}
	}
	return fmt.Errorf("the embedded Postgres is still stopping after %s; see %s", stopTimeout, c.path(logFile))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
