// Package closing tests how spans become turns and batches, when a batch closes, and what late spans revise.
package alerts

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }
