package main

import (
	"os"
	"runtime/debug"
)

// tuneMemory trades the collector's defaults for ones that suit a server whose
// live heap is small and whose garbage is plentiful: it collects less often
// while there is room, and harder near the limit. GOGC and GOMEMLIMIT still win.
func tuneMemory() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(140 << 20)
	}
}
