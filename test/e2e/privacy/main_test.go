// Package privacy tests redaction, retention and erasure.
package privacy

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }
