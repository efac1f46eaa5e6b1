// Command bench measures a built collector-evaluator against its targets, on Linux.
// Each scenario has a new Postgres with fsync on, and fails unless every expected score is stored.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"
)

type options struct {
	Binary string   `default:"bin/collector-evaluator" help:"The program to measure."`
	Only   []string `default:"throughput,disk,latency,single,open,overload,growth,length,judge,agent,recorded,long" enum:"floor,throughput,disk,latency,single,open,overload,growth,length,judge,agent,recorded,long,longrun,phoenix,mlflow" help:"Scenarios, of ${enum}."`
	Scale  float64  `default:"1" help:"Multiplies the size of every workload. The targets are meant for 1."`
	Seed   uint64   `default:"1" help:"Seeds the workload."`

	Config   string            `type:"existingfile" placeholder:"FILE" help:"More configuration for the server, such as workers."`
	Postgres map[string]string `placeholder:"NAME=VALUE" help:"More settings for Postgres."`
	Traffic  []string          `type:"existingfile" placeholder:"FILE" help:"OTLP JSON, a request a line, for the recorded scenario."`
	Expire   []string          `default:"spans" enum:"spans,transcripts,scores" help:"What retention removes in the long run, of ${enum}."`

	Keep       string `type:"path" placeholder:"DIR" help:"Keep each run's database and log in DIR/NAME, which then serves as a --data-dir."`
	Profile    string `type:"path" placeholder:"DIR" help:"Write CPU and allocation profiles of the server to DIR."`
	Statements bool   `help:"List the costliest SQL of each timed part, from pg_stat_statements."`

	Phoenix string `type:"path" placeholder:"FILE" help:"The phoenix command, for its scenario."`
	MLflow  string `name:"mlflow" type:"path" placeholder:"FILE" help:"The mlflow command, for its scenario."`

	ServeFloor string `hidden:""`
}

// bench is one run of the benchmark.
type bench struct {
	options
	// standard is kept, since several scenarios report on the one run.
	standard *standardRun
	missed   []string
}

var scenarios = []struct {
	name string
	run  func(*bench, context.Context) error
}{
	{"floor", func(b *bench, ctx context.Context) error { _, err := b.floor(ctx); return err }},
	{"throughput", (*bench).throughput},
	{"disk", (*bench).disk},
	{"latency", (*bench).latency},
	{"single", (*bench).single},
	{"open", (*bench).open},
	{"overload", (*bench).overload},
	{"growth", (*bench).growth},
	{"length", (*bench).length},
	{"judge", (*bench).judge},
	{"agent", (*bench).agent},
	{"recorded", (*bench).recorded},
	{"long", (*bench).long},
	{"longrun", (*bench).longRun},
	{"phoenix", func(b *bench, ctx context.Context) error { return b.compare(ctx, phoenix(b.Phoenix)) }},
	{"mlflow", func(b *bench, ctx context.Context) error { return b.compare(ctx, mlflow(b.MLflow)) }},
}

func main() {
	var b bench
	command := kong.Parse(&b.options, kong.Name("bench"))
	if b.ServeFloor != "" {
		command.FatalIfErrorf(serveFloor(b.ServeFloor))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command.FatalIfErrorf(b.run(ctx))
}

func (b *bench) run(ctx context.Context) error {
	fmt.Printf("%d cores, %s, scale %g, seed %d\n", runtime.NumCPU(), runtime.GOARCH, b.Scale, b.Seed)
	var failures []error
	for _, scenario := range scenarios {
		if slices.Contains(b.Only, scenario.name) && ctx.Err() == nil {
			fmt.Printf("\n%s\n", scenario.name)
			if err := scenario.run(b, ctx); err != nil {
				fmt.Println("  FAILED")
				failures = append(failures, fmt.Errorf("%s: %w", scenario.name, err))
			}
		}
	}
	fmt.Printf("\nTargets missed: %d\n", len(b.missed))
	for _, figure := range b.missed {
		fmt.Println(" ", figure)
	}
	return errors.Join(failures...)
}

// scaled returns a workload's size at this run's scale.
func (b *bench) scaled(n int) int { return max(int(math.Round(float64(n)*b.Scale)), 1) }
