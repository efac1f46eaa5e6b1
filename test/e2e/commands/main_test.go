// Package commands tests how serve starts, and the commands that look at a setup: check, inspect, sql, metrics
// and demo.
package commands

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }
