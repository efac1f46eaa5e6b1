package main

import (
	"fmt"
	"time"
)

const (
	rowFormat = "  %-58s %s\n"
	megabyte  = 1e6
	// maxMemory is the target for the server's resident memory, under any load.
	maxMemory = 200 * megabyte
	// maxGrowth is the target for any cost that should stay flat.
	maxGrowth = 1.25
)

// note prints a figure that has no target.
func note(figure, format string, args ...any) {
	fmt.Printf(rowFormat, figure, fmt.Sprintf(format, args...))
}

// hold prints a figure beside its target.
func (b *bench) hold(figure, measured, target string, met bool) {
	verdict := "met"
	if !met {
		verdict, b.missed = "MISSED", append(b.missed, figure)
	}
	note(figure, "%-16s target %-16s %s", measured, target, verdict)
}

func (b *bench) holdMemory(figure string, bytes uint64) {
	b.hold(figure, fmt.Sprintf("%.0f MB", float64(bytes)/megabyte), fmt.Sprintf("< %.0f MB", maxMemory/megabyte), bytes < maxMemory)
}

func (b *bench) holdFlat(figure string, ratio float64) {
	b.hold(figure, fmt.Sprintf("%.2f", ratio), fmt.Sprint("<= ", maxGrowth), ratio <= maxGrowth)
}

// cost is what a part of a scenario took: by the clock, and in CPU seconds.
type cost struct {
	wall                        time.Duration
	server, postgres, generator float64
}

func (c cost) rate(n int) float64 { return float64(n) / c.wall.Seconds() }

// work is the CPU time of the server and of Postgres, for each of n things.
func (c cost) work(n int) float64 { return (c.server + c.postgres) / float64(n) }

func (c cost) note(what string, turns int) {
	perTurn := 1e6 / float64(turns)
	note(what, "%.1f s; CPU: server %.2f s, Postgres %.2f s, load generator %.2f s; a turn: %.0f + %.0f µs",
		c.wall.Seconds(), c.server, c.postgres, c.generator, c.server*perTurn, c.postgres*perTurn)
}
