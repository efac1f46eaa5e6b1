// Package otlp tests what comes in and goes out over OTLP: transports, re-sent spans and exported results.
package otlp

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }
