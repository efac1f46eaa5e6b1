package postgres

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

const (
	binEnv      = "EVALUATOR_POSTGRES_BIN"
	oldestMajor = 15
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
	for _, dir := range installed() {
		err := c.checkBinaries(ctx, dir, major)
		if err == nil {
			return dir, nil
		}
		c.logger.Debug("passing over an installed Postgres", "reason", err)
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	dir, err := c.download(ctx, major)
	if err == nil {
		err = c.checkBinaries(ctx, dir, major)
	}
	if err != nil {
		wanted := fmt.Sprintf("Postgres %d or later", oldestMajor)
		if major != 0 {
			wanted = fmt.Sprintf("Postgres %d, which wrote this data,", major)
		}
		return "", fmt.Errorf("%s is not installed and could not be downloaded (%w); install it with your package manager (apt install postgresql, brew install postgresql), or pass --database-url", wanted, err)
	}
	return dir, nil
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
	return dirs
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
