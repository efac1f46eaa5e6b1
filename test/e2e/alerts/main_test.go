// Package alerts tests what a webhook is told, by real servers.
package alerts

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }
