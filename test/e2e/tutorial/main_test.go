// Package tutorial follows docs/tutorial.md, with the page's own commands and files.
package tutorial

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }
