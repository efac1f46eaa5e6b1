package otlp

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// Spans that arrive together share a stored body, which must not double or lose one however requests overlap.
func TestOverlappingRequestsStoreEachSpanOnce(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{})
	random := rand.New(rand.NewPCG(1, 2))
	var spans []apptest.Span
	for n := 1; n <= 6; n++ {
		turn := apptest.Turn("c", n)
		spans = append(spans, turn)
		for _, name := range []string{"a", "b", "c"} {
			spans = append(spans, turn.Tool(name).With("note", fmt.Sprintf("<%d%s>%s", n, name, strings.Repeat(" ", random.IntN(3)*40_000))))
		}
	}
	for from := 0; from < len(spans); from += 1 + random.IntN(3) {
		s.Send(spans[from:min(from+3+random.IntN(6), len(spans))]...)
	}
	s.Send(append(spans, spans...)...)

	s.AwaitGrouped()
	s.Expect(`SELECT count(*), min(jsonb_array_length(tool_calls)), max(jsonb_array_length(tool_calls)) FROM eval.turns`, "6|3|3")
	s.Expect(`SELECT count(*), count(DISTINCT span_id) FROM eval.spans`, "24|24")
}
