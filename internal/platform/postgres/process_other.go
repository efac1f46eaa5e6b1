//go:build !linux

package postgres

import (
	"os"
	"syscall"
)

// Only Linux can signal a child when its parent dies. Elsewhere the next start
// stops a server whose keeper was killed.
func stopWithParent(*syscall.SysProcAttr) {}

func executable() (string, error) { return os.Executable() }
