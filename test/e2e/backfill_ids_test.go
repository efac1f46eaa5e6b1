package e2e

import (
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestBackfillTakesALongIDAsItWasSent(t *testing.T) {
	t.Parallel()
	id := strings.Repeat("long", 1000)
	unscored(t, apptest.Chat(id, 2)).backfill("metrics: [{type: non_answer}]", "--conversation "+id, "non_answer,0,0,2,0")
}
