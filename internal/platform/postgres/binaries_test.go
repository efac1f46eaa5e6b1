package postgres

import (
	"io"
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
	wantError(t, err, "SHA-256 mismatch", "apt install postgresql", "--database-url")
	if path, _ := requested.Load().(string); !strings.HasPrefix(path, "/"+string(releases[0])+"/postgresql-") {
		t.Errorf("the mirror was asked for %q", path)
	}
}

func TestChosenBinariesMustFit(t *testing.T) {
	bin := reachableDir(t)
	t.Setenv(binEnv, bin)
	c := must(newCluster(reachableDir(t), false, nil))
	_, err := c.binaries(t.Context(), 0)
	wantError(t, err, binEnv, "cannot run")

	program := filepath.Join(bin, "postgres")
	check(t, os.WriteFile(program, []byte("#!/bin/sh\necho 'postgres (PostgreSQL) 14.2'\n"), 0o700))
	check(t, os.Chmod(program, 0o755))
	_, err = c.binaries(t.Context(), 0)
	wantError(t, err, "is Postgres 14, but 15 or later")
	_, err = c.binaries(t.Context(), 16)
	wantError(t, err, "is Postgres 14, but Postgres 16 wrote this data")
}
