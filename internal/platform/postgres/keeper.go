package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
)

// keeperName is the argv[0] that turns this executable into a keeper.
const keeperName = appName + "-postgres-keeper"

// keeperOrders is the keeper's one argument, as JSON. Paths are bytes because
// they need not be UTF-8.
type keeperOrders struct {
	Bin, Dir  []byte
	Sockets   string
	Account   account
	Temporary bool
}

// Taking over in init lets every program that links this package, test binaries
// included, be its own keeper. It also pins the keeper to the main thread, whose
// death is the one that signals Postgres.
func init() {
	if len(os.Args) != 2 || os.Args[0] != keeperName {
		return
	}
	if err := keep(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "keeper:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (c *cluster) spawnKeeper(bin string, lock, log *os.File) (exited <-chan struct{}, err error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	orders, err := json.Marshal(keeperOrders{[]byte(bin), []byte(c.dir), c.sockets, c.account, c.temporary})
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path:       self,
		Args:       []string{keeperName, string(orders)},
		Dir:        "/",
		Stdout:     log,
		Stderr:     log,
		ExtraFiles: []*os.File{lock},
		// Ctrl-C must not take the database from a process that is still draining.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start the keeper: %w", err)
	}
	done := make(chan struct{})
	go func() { // outlives Close when other processes still use the server
		_ = cmd.Wait() // it reports through the log
		close(done)
	}()
	return done, nil
}

// keep runs Postgres until it exits or its last user has gone.
func keep(argument string) error {
	const inheritedLock = 3
	syscall.CloseOnExec(inheritedLock)
	// Whoever signals us by name signals the users too, and we follow them out.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)

	var orders keeperOrders
	if err := json.Unmarshal([]byte(argument), &orders); err != nil {
		return err
	}
	c := cluster{dir: string(orders.Dir)}
	server := orders.Account.command(context.Background(), filepath.Join(string(orders.Bin), "postgres"),
		"-c", "listen_addresses=", "-c", "port="+port, "-c", "unix_socket_directories="+orders.Sockets)
	server.Stdout, server.Stderr = os.Stdout, os.Stderr
	stopWithParent(server.SysProcAttr)
	if err := orders.Account.startIn(c.path(pgdataDir), server); err != nil {
		return err
	}

	exited := make(chan error, 1)
	go func() { exited <- server.Wait() }()
	unused := make(chan *os.File, 1)
	go func() {
		// An error means that the directory is gone, which is as good a reason to stop.
		users, _ := lock(c.path(usersLock), 0, syscall.LOCK_EX)
		unused <- users
	}()

	select {
	case err := <-exited:
		return err
	case users := <-unused:
		defer users.Close()
		// SIGINT is Postgres's fast shutdown.
		err := errors.Join(server.Process.Signal(syscall.SIGINT), <-exited)
		_ = os.Remove(orders.Sockets) // empty after a clean stop, and reusable otherwise
		if orders.Temporary {
			err = errors.Join(err, os.RemoveAll(c.dir))
		}
		return err
	}
}
