package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	startTimeout    = 10 * time.Minute // room to replay the write-ahead log after a crash
	slowStart       = 5 * time.Second
	leftoverTimeout = 30 * time.Second
	maxLogBytes     = 10 << 20
)

// errLeftovers means that processes of a killed server have yet to exit.
var errLeftovers = errors.New("an earlier server still holds the data")

// ensureRunning returns once the server accepts connections, whoever started it.
func (c *cluster) ensureRunning(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	notice := time.AfterFunc(slowStart, func() {
		c.logger.Info("waiting for the embedded Postgres to start", "log", c.path(logFile))
	})
	defer notice.Stop()

	for began := time.Now(); ; {
		pause := pollInterval
		keeper, err := tryLock(c.path(keeperLock), syscall.LOCK_EX)
		switch {
		case err == nil:
			err = c.start(ctx, keeper)
			if !errors.Is(err, errLeftovers) || time.Since(began) > leftoverTimeout {
				return err
			}
			pause = watchInterval
		case errors.Is(err, errLocked):
			if err = c.ping(ctx); err == nil {
				return nil
			}
		default:
			return err
		}
		if sleep(ctx, pause) != nil {
			return fmt.Errorf("%w while waiting for the server: %w", ctx.Err(), err)
		}
	}
}

// start launches a keeper and passes it the lock, which start always closes.
func (c *cluster) start(ctx context.Context, keeper *os.File) error {
	defer keeper.Close()
	bin, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	log, logStart, err := c.openLog()
	if err != nil {
		return err
	}
	defer log.Close()
	exited, err := c.spawnKeeper(bin, keeper, log)
	if err != nil {
		return err
	}
	for {
		err := c.ping(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-exited:
			return c.startFailure(logStart)
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting for the server: %w", ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}

// prepare makes everything ready for a server and returns its bin directory.
func (c *cluster) prepare(ctx context.Context) (string, error) {
	major, err := c.major()
	if err != nil {
		return "", err
	}
	bin, err := c.binaries(ctx, major)
	if err != nil {
		return "", err
	}
	if major == 0 {
		if !c.temporary {
			c.logger.Info("creating a database", "dir", c.dir)
		}
		if err := c.create(ctx, bin); err != nil {
			return "", err
		}
	}
	if err := c.makeSocketDir(); err != nil {
		return "", err
	}
	return bin, c.stopSurvivor(ctx)
}

// stopSurvivor stops a server that has outlived its keeper. The pid file is
// believed only while the socket answers, since process ids are reused.
func (c *cluster) stopSurvivor(ctx context.Context) error {
	for signalled := false; c.listening(ctx); {
		if pid, err := PID(c.dir); err == nil && !signalled {
			signalled = syscall.Kill(pid, syscall.SIGINT) == nil
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return fmt.Errorf("stop the server left by an earlier run: %w", err)
		}
	}
	return nil
}

func (c *cluster) listening(ctx context.Context) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.socket())
	return err == nil && conn.Close() == nil
}

func (c *cluster) ping(ctx context.Context) error {
	if err := c.checkSocketDir(); err != nil {
		return err
	}
	conn, err := pgconn.Connect(ctx, c.url())
	if err == nil {
		return conn.Close(ctx)
	}
	// Any refusal but "starting up" comes from a running server, and the caller's
	// own connection will report it.
	const cannotConnectNow = "57P03"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code != cannotConnectNow {
		return nil
	}
	return err
}

// openLog returns the server's log, and the offset at which this run's begins.
func (c *cluster) openLog() (*os.File, int64, error) {
	path := c.path(logFile)
	var size int64
	if info, err := os.Lstat(path); err == nil {
		if size = info.Size(); size > maxLogBytes && os.Rename(path, path+".old") == nil {
			size = 0
		}
	}
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	return log, size, err
}

func (c *cluster) startFailure(logStart int64) error {
	const quotedBytes = 1000
	log, _ := os.ReadFile(c.path(logFile))
	log = log[min(len(log), max(int(logStart), len(log)-quotedBytes)):]
	if bytes.Contains(log, []byte("is still in use")) || bytes.Contains(log, []byte("already exists")) {
		return withOutput(errLeftovers, log)
	}
	return withOutput(errors.New("the server did not start"), log)
}
