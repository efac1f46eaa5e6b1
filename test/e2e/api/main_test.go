// Package api tests the web port: the API, labels, access and monitoring.
package api

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }
