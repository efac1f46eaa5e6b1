package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// settings go into postgresql.conf, where ALTER SYSTEM can override them.
const settings = `
# collector-evaluator
max_connections = 200
shared_buffers = 256MB
work_mem = 16MB
maintenance_work_mem = 128MB
max_wal_size = 8GB  # reached only under heavy load, when each checkpoint has most index pages logged again
checkpoint_timeout = 15min
random_page_cost = 1.1
jit = off
timezone = 'UTC'
log_timezone = 'UTC'
log_checkpoints = off
log_min_error_statement = panic  # statements can quote conversations
`

const temporarySettings = `
fsync = off
full_page_writes = off
max_connections = 400
shared_buffers = 128MB
max_wal_size = 512MB
`

// The first of these that the system has decides what lower() and ILIKE know
// of letters. Sorting is always by code point, so that an upgrade of the C
// library cannot corrupt an index.
var characterLocales = []string{"C.UTF-8", "en_US.UTF-8", "C"}

// create makes the cluster beside its final place and renames it, so that an
// interrupted first start leaves nothing that looks like data.
func (c *cluster) create(ctx context.Context, bin string) error {
	const prefix = pgdataDir + ".unfinished-"
	entries, err := os.ReadDir(c.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.RemoveAll(c.path(entry.Name())) // at worst it wastes space
		}
	}
	staging, err := os.MkdirTemp(c.dir, prefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := c.account.own(staging); err != nil {
		return err
	}
	if err := c.initdb(ctx, bin, staging); err != nil {
		return err
	}
	if err := c.configure(ctx, bin, staging); err != nil {
		return err
	}
	_ = os.Remove(c.path(pgdataDir)) // succeeds only for an empty directory
	if err := os.Rename(staging, c.path(pgdataDir)); err != nil {
		return err
	}
	dir, err := os.Open(c.dir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (c *cluster) initdb(ctx context.Context, bin, pgdata string) (err error) {
	args := []string{"--username=" + superuser, "--encoding=UTF8", "--locale=C", "--auth-local=trust", "--auth-host=reject"}
	if c.temporary {
		args = append(args, "--no-sync")
	}
	for _, locale := range characterLocales {
		err = c.run(ctx, pgdata, filepath.Join(bin, "initdb"), append(args, "--lc-ctype="+locale)...)
		if err == nil || !strings.Contains(err.Error(), "invalid locale") {
			break
		}
	}
	return err
}

func (c *cluster) configure(ctx context.Context, bin, pgdata string) error {
	text := settings
	switch {
	case c.temporary:
		text += temporarySettings
	case c.run(ctx, pgdata, filepath.Join(bin, "postgres"), "-C", "wal_compression", "-c", "wal_compression=lz4") == nil:
		text += "wal_compression = lz4\n"
	default: // built without lz4
		text += "wal_compression = on\n"
	}
	root, err := os.OpenRoot(pgdata)
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := root.OpenFile("postgresql.conf", os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Sync(), file.Close())
}

func (c *cluster) run(ctx context.Context, pgdata, program string, args ...string) error {
	var stderr bytes.Buffer
	cmd := c.account.command(ctx, program, args...)
	cmd.Stderr = &stderr
	if err := c.account.startIn(pgdata, cmd); err != nil {
		return err
	}
	if err := cmd.Wait(); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("%s: %w", filepath.Base(program), withOutput(err, stderr.Bytes()))
	}
	return nil
}

// withOutput adds what a program printed to its error, on one line.
func withOutput(err error, output []byte) error {
	if len(output) == 0 {
		return err
	}
	return fmt.Errorf("%w: %s", err, bytes.Join(bytes.Fields(output), []byte(" ")))
}
