// Package files tests the commands that read files: score and import.
package files

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }
