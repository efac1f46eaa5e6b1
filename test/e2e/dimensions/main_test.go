// Package dimensions tests dimensions, their rollups, and compare.
package dimensions

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }
