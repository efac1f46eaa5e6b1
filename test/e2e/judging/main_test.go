// Package judging tests judged metrics: failures of the judge, budgets, sampling and backfills.
package judging

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }
