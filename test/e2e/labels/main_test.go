// Package labels tests that labels stay on what their authors saw, and what is done with them.
package labels

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }
