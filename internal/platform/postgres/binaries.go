package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	binEnv      = "EVALUATOR_POSTGRES_BIN"
	oldestMajor = 15
	newestMajor = 18
)

// Distributions keep the server's programs off PATH.
var installLocations = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// binaries returns the directory of a Postgres that can serve data written by
// the given major version; 0 stands for new data.
func (c *cluster) binaries(ctx context.Context, major int) (string, error) {
	if dir := os.Getenv(binEnv); dir != "" {
		dir, err := filepath.Abs(dir)
		if err == nil {
			err = c.checkBinaries(ctx, dir, major)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", binEnv, err)
		}
		return dir, nil
	}
	return c.find(ctx, major, c.download)
}

// find prefers an installed Postgres to a download. Its error says why each one was of no use.
func (c *cluster) find(ctx context.Context, major int, download func(context.Context, int) (string, error)) (string, error) {
	var unfit []string
	for _, dir := range installed() {
		err := c.checkBinaries(ctx, dir, major)
		if err == nil {
			return dir, nil
		}
		c.logger.Debug("passing over an installed Postgres", "reason", err)
		unfit = append(unfit, err.Error())
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	found := cmp.Or(strings.Join(unfit, "; "), "Postgres is not installed")
	dir, err := download(ctx, major)
	if err != nil {
		return "", fmt.Errorf("%s, and the download failed (%w). %s", found, err, remedy(major))
	}
	if err := c.checkBinaries(ctx, dir, major); err != nil {
		needs := ""
		// A program that began and failed was stopped by the loader, unlike one that we may not run.
		if _, began := errors.AsType[*exec.ExitError](err); began {
			needs = ": it needs " + oldestSystems + ", or later"
		}
		return "", fmt.Errorf("%s, and the downloaded Postgres does not run on this system%s (%w). %s", found, needs, err, remedy(major))
	}
	return dir, nil
}

// remedy names a version, since an older system's own package is one that we refuse.
func remedy(major int) string {
	why := ", which wrote this data,"
	if major == 0 {
		major, why = newestMajor, ""
	}
	return fmt.Sprintf("Install Postgres %[1]d%[2]s from https://www.postgresql.org/download/; "+
		"or, on an old system too, run `conda create -p DIR -c conda-forge postgresql=%[1]d` and set %[3]s=DIR/bin; or pass --database-url",
		major, why, binEnv)
}

// installed lists the Postgres on PATH, then the others, newest first.
func installed() []string {
	var dirs []string
	if program, err := exec.LookPath("postgres"); err == nil {
		if program, err = filepath.EvalSymlinks(program); err == nil {
			dirs = append(dirs, filepath.Dir(program))
		}
	}
	for _, pattern := range installLocations {
		matches, _ := filepath.Glob(pattern)
		for i := range matches {
			dirs = append(dirs, matches[len(matches)-1-i])
		}
	}
	return slices.Compact(dirs)
}

// checkBinaries runs the server as its account, which also shows that the
// account can reach it and that its libraries load.
func (c *cluster) checkBinaries(ctx context.Context, dir string, major int) error {
	program := filepath.Join(dir, "postgres")
	output, err := c.account.command(ctx, program, "--version").CombinedOutput()
	if err != nil {
		return fmt.Errorf("user %d cannot run %s: %w", c.account.UID, program, withOutput(err, output))
	}
	match := versionLine.FindSubmatch(output)
	if match == nil {
		return fmt.Errorf("%s is not Postgres", program)
	}
	found, _ := strconv.Atoi(string(match[1]))
	switch {
	case major != 0 && found != major:
		return fmt.Errorf("%s is Postgres %d, but Postgres %d wrote this data", program, found, major)
	case found < oldestMajor:
		return fmt.Errorf("%s is Postgres %d, but %d or later is needed", program, found, oldestMajor)
	}
	return nil
}
