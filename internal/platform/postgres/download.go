package postgres

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"time"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

const (
	mirrorEnv       = "EVALUATOR_POSTGRES_MIRROR"
	downloadTimeout = 10 * time.Minute
	// oldestSystems are those that the pinned releases were built for.
	oldestSystems = "glibc 2.36, musl 1.2.4 or macOS 15"
)

// The checksums of these releases are pinned in the embedded-postgres module.
var releases = map[int]embedded.PostgresVersion{
	15: embedded.V15, 16: embedded.V16, 17: embedded.V17, 18: embedded.V18,
}

// Root's own cache would be out of the server account's reach.
var rootCacheDir = "/var/cache"

// download returns the bin directory of a pinned release, fetching it once.
func (c *cluster) download(ctx context.Context, major int) (string, error) {
	release, ok := releases[cmp.Or(major, newestMajor)]
	if !ok {
		return "", fmt.Errorf("no release of Postgres %d is pinned", major)
	}
	base, err := os.UserCacheDir()
	if isRoot() {
		base = rootCacheDir
	} else if err != nil {
		return "", err
	}
	cache := filepath.Join(base, appName)
	provider := embedded.DownloadProvider{
		CacheDir: cache,
		BaseURL:  os.Getenv(mirrorEnv),
		Client:   &http.Client{Timeout: downloadTimeout},
		Offline:  true, // look in the cache first, so that only a real download is announced
	}
	request := embedded.BinaryRequest{Version: release, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH}
	installation, err := provider.Acquire(ctx, request)
	if err != nil {
		c.logger.Info("downloading Postgres, as none that fits is installed", "version", release, "to", cache)
		provider.Offline = false
		if installation, err = provider.Acquire(ctx, request); err != nil {
			return "", err
		}
	}
	// The lease only guards against pruning, which nothing does to this cache.
	if err := installation.Release(); err != nil {
		return "", err
	}
	if isRoot() {
		// The provider makes these private to their creator.
		for _, dir := range []string{cache, filepath.Dir(installation.Dir)} {
			if err := os.Chmod(dir, 0o755); err != nil {
				return "", err
			}
		}
	}
	return filepath.Join(installation.Dir, "bin"), nil
}
