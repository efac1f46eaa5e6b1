package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
)

// profile profiles our server until the returned function is called. The
// length of a CPU profile must be given in advance, so it takes one for each
// second and merges them.
func (r *rig) profile(ctx context.Context, part string) (save func() error) {
	if r.bench.Profile == "" || r.ready.Web == "" {
		return func() error { return nil }
	}
	stop, stopped := make(chan struct{}), make(chan error, 1)
	var seconds []string
	go func() {
		for {
			file := filepath.Join(r.db.dir, fmt.Sprint("cpu-", len(seconds), ".prof"))
			seconds = append(seconds, file)
			err := r.download(ctx, "profile?seconds=1", file)
			select {
			case <-stop:
			default:
				if err == nil {
					continue
				}
			}
			stopped <- err
			return
		}
	}()
	return func() error {
		close(stop)
		if err := errors.Join(<-stopped, os.MkdirAll(r.bench.Profile, 0o755)); err != nil {
			return err
		}
		prefix := filepath.Join(r.bench.Profile, part)
		merge := exec.CommandContext(ctx, "go", append([]string{"tool", "pprof", "-proto", "-output", prefix + ".cpu.prof"}, seconds...)...)
		if output, err := merge.CombinedOutput(); err != nil {
			return fmt.Errorf("merge the CPU profiles: %w: %s", err, output)
		}
		return r.download(ctx, "allocs", prefix+".allocs.prof")
	}
}

func (r *rig) download(ctx context.Context, profile, file string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+r.ready.Web+"/debug/pprof/"+profile, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("get %s: %s: %q", request.URL, response.Status, body)
	}
	return errors.Join(err, os.WriteFile(file, body, 0o644))
}
