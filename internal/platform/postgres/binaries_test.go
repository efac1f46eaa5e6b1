package postgres

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestDownloadWithTheWrongChecksumIsRefused(t *testing.T) {
	var requested atomic.Value
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requested.Store(r.URL.Path)
		_, _ = io.WriteString(w, "not the pinned archive")
	}))
	defer mirror.Close()

	cache := reachableDir(t)
	locations, rootCache := installLocations, rootCacheDir
	t.Cleanup(func() { installLocations, rootCacheDir = locations, rootCache })
	installLocations, rootCacheDir = nil, cache
	for name, value := range map[string]string{
		"PATH": cache, "HOME": cache, "XDG_CACHE_HOME": cache, binEnv: "", mirrorEnv: mirror.URL,
	} {
		t.Setenv(name, value)
	}

	_, err := Open(t.Context(), reachableDir(t), nil)
	wantError(t, err, "not installed, and the download failed", "SHA-256 mismatch", "postgresql=18", "--database-url")
	if path, _ := requested.Load().(string); !strings.HasPrefix(path, "/"+string(releases[newestMajor])+"/postgresql-") {
		t.Errorf("the mirror was asked for %q", path)
	}
}

func TestChosenBinariesMustFit(t *testing.T) {
	bin := reachableDir(t)
	t.Setenv(binEnv, bin)
	c := must(newCluster(reachableDir(t), false, nil))
	_, err := c.binaries(t.Context(), 0)
	wantError(t, err, binEnv, "cannot run")

	writePostgres(t, bin, "echo 'postgres (PostgreSQL) 14.2'")
	_, err = c.binaries(t.Context(), 0)
	wantError(t, err, "is Postgres 14, but 15 or later")
	_, err = c.binaries(t.Context(), 16)
	wantError(t, err, "is Postgres 14, but Postgres 16 wrote this data")
}

func TestAnOldSystemIsToldTheCauseAndARemedy(t *testing.T) {
	packaged, downloaded := reachableDir(t), reachableDir(t)
	writePostgres(t, packaged, "echo 'postgres (PostgreSQL) 14.2'")
	writePostgres(t, downloaded, `echo "libc.so.6: version GLIBC_2.36 not found" >&2; exit 1`)
	locations := installLocations
	t.Cleanup(func() { installLocations = locations })
	installLocations = nil
	t.Setenv("PATH", packaged)
	c := must(newCluster(reachableDir(t), false, slog.New(slog.DiscardHandler)))
	download := func(context.Context, int) (string, error) { return downloaded, nil }

	_, err := c.find(t.Context(), 0, download)
	wantError(t, err, "is Postgres 14, but 15 or later", "does not run on this system: it needs glibc 2.36", "macOS 15",
		"GLIBC_2.36 not found", "postgresql=18", binEnv, "--database-url")
	_, err = c.find(t.Context(), 16, download)
	wantError(t, err, "Install Postgres 16, which wrote this data", "postgresql=16")

	// The system's age is not blamed for a cache from which nothing may be run.
	check(t, os.Chmod(filepath.Join(downloaded, "postgres"), 0o644))
	_, err = c.find(t.Context(), 0, download)
	wantError(t, err, "does not run on this system (", "permission denied")
}

func writePostgres(t *testing.T, dir, script string) {
	t.Helper()
	program := filepath.Join(dir, "postgres")
	check(t, os.WriteFile(program, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	check(t, os.Chmod(program, 0o755))
}
