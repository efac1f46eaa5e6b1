// Package judging tests judged metrics: failures of the judge, budgets, sampling and backfills.
package judging

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }
