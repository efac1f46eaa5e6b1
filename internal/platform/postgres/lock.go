package postgres

import (
	"context"
	"errors"
	"os"
	"syscall"
)

var errLocked = syscall.EWOULDBLOCK

// lock takes a flock on path; closing the file releases it.
func lock(path string, flags, how int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|syscall.O_NOFOLLOW|flags, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(file.Fd()), how)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, syscall.EINTR) {
			_ = file.Close()
			return nil, &os.PathError{Op: "lock", Path: path, Err: err}
		}
	}
}

func tryLock(path string, how int) (*os.File, error) {
	return lock(path, os.O_CREATE, how|syscall.LOCK_NB)
}

func waitForLock(ctx context.Context, path string, how int) (*os.File, error) {
	for {
		file, err := tryLock(path, how)
		if !errors.Is(err, errLocked) {
			return file, err
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return nil, err
		}
	}
}

// A lock whose file has been removed is neither available nor held.
func available(path string, how int) bool { return probe(path, how) == nil }
func held(path string, how int) bool      { return errors.Is(probe(path, how), errLocked) }

func probe(path string, how int) error {
	file, err := lock(path, 0, how|syscall.LOCK_NB)
	if err != nil {
		return err
	}
	return file.Close()
}
