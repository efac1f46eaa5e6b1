package evaluator_test

import (
	"fmt"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
)

func TestErasureFromASharedIDTakesWhatQuotesACopy(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	const secret = "I live at 12 Orchard Lane in Leeds."
	var spans []apptest.Span
	for n := range erasure.ManyUsers + 2 {
		spans = append(spans, apptest.Turn("default", n).With("user.id", fmt.Sprint("u", n)))
	}
	spans[0], spans[1] = spans[0].With("input.value", secret), spans[1].With("output.value", "Someone said: "+secret)
	s.Process(spans...)
	const ofCopy = ` FROM evaluator.turns WHERE user_id = 'u1'`
	s.Rows(`UPDATE evaluator.scores SET reason = NULL, details = '{"quote": "` + secret + `"}' WHERE subject_id IN (SELECT id` + ofCopy + `)`)
	s.Rows(`INSERT INTO evaluator.answers (subject_id, metric, project, conversation_id, sheet) SELECT id, 'm', project, conversation_id, output::bytea` + ofCopy)
	const quotes = `SELECT (SELECT count(*) FROM evaluator.scores WHERE details::text LIKE '%Orchard%'), count(*) FROM evaluator.answers`
	s.Expect(quotes, "1|1")

	e := s.Evaluator(evaluator.Settings{Metrics: storetest.Metrics("turn_count")})
	storetest.Must(e.Erase(t.Context(), erasure.Request{Project: storetest.Project, UserID: "u0"}))
	s.Expect(quotes, "0|0")
}
