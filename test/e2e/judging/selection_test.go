package judging

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func TestWhenJudgesOnlyWhatMatches(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, judgetest.Agreeable)
	s := apptest.Serve(t, apptest.Options{Config: judge.Config(`
metrics:
  - {type: answer_relevance, when: 'failed.non_answer && attributes["env"] == "prod"'}
  - {type: coherence, when: 'app == "support" && turn_count >= 2'}
  - {type: non_answer}`)})
	const refusal = "Sorry, I cannot help with that."
	long, short := apptest.Chat("long", 2), apptest.Chat("short", 1)
	long[0] = long[0].With("env", "prod").With("output.value", refusal)
	long[1] = long[1].With("env", "prod")
	short[0] = short[0].With("env", "production").With("output.value", refusal)
	s.Send(append(long, short...)...)

	s.Await(`SELECT metric, conversation_id, status, sample_probability, eval_span_id IS NOT NULL,
		       (SELECT count(*) FROM eval.score_links WHERE score_id = s.id), CASE WHEN status <> 'ok' THEN reason END
		FROM eval.scores s WHERE metric <> 'non_answer' ORDER BY 1, 2, 3`,
		"answer_relevance|long|ok|1|t|1|",
		`answer_relevance|long|skipped|0|f|0|filtered: when is false for attributes["env"] = "prod"`,
		`answer_relevance|short|skipped|0|f|0|filtered: when is false for attributes["env"] = "production"`,
		"coherence|long|ok|1|t|2|",
		`coherence|short|skipped|0|f|0|filtered: when is false for app = "support"`)
	s.Expect(`SELECT count(score), count(DISTINCT eval_span_id) FROM eval.scores WHERE metric = 'non_answer'`, "3|3")
	if calls := len(judge.Calls()); calls != 2 {
		t.Errorf("the judge had %d calls, want 2", calls)
	}
}

func TestBrokenRuleIsAnErrorResult(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: `
metrics:
  - {type: non_answer, when: attributes.seats > 3}
  - {type: non_answer, name: by_percent, sample: attributes.percent}`})
	s.Send(apptest.Turn("c", 1).With("percent", 5))
	s.Await(`SELECT metric, status, score, split_part(reason, ':', 1) FROM eval.scores ORDER BY 1`,
		"by_percent|error||sample failed", "non_answer|error||when failed")
}

func TestSampleTakesWholeConversationsAndKeepsTheVersion(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: `
metrics:
  - {type: non_answer, sample: 0.3}
  - {type: turn_count, sample: 0.3}
  - {type: non_answer, name: unsampled}`})
	var spans []apptest.Span
	for i := range 100 {
		spans = append(spans, apptest.Chat(fmt.Sprint("c", i), 2)...)
	}
	s.Send(spans...)
	s.Await(`SELECT count(*) FROM eval.scores`, "500")
	s.Expect(`SELECT statuses, count(*) BETWEEN 15 AND 45 FROM (
			SELECT string_agg(status, ' ') AS statuses FROM eval.scores WHERE metric <> 'unsampled' GROUP BY conversation_id) c
		GROUP BY 1 ORDER BY 1`, "ok ok ok|t", "skipped skipped skipped|f")
	s.Expect(`SELECT DISTINCT reason, sample_probability FROM eval.scores WHERE status = 'skipped'`, "sampled out|0.3")
	s.Expect(`SELECT count(DISTINCT metric_version) FROM eval.scores WHERE scope = 'turn'`, "1")
}

func TestDailyUndoesTheBiasOfJudgingWhatIsFlagged(t *testing.T) {
	t.Parallel()
	const answered = `type: expression, scope: turn, threshold: 0.5, expr: '`
	s := apptest.Serve(t, apptest.Options{Config: `
metrics:
  - {name: answered, ` + answered + `output startsWith "Sorry" ? 0 : 1', when: 'attributes.internal != true', sample: 'failed.non_answer ? 1 : 0.25'}
  - {type: non_answer, when: false}`})
	// Of the 400 that pass the filter, a fifth are refusals.
	var spans []apptest.Span
	for i := range 500 {
		turn := apptest.Turn(fmt.Sprint("c", i), 1).With("internal", i >= 400)
		if i%5 == 0 {
			turn = turn.With("output.value", "Sorry, I cannot help with that.")
		}
		spans = append(spans, turn)
	}
	s.Send(spans...)
	s.Await(`SELECT metric, subjects, filtered, scored + sampled_out, skipped - filtered - sampled_out, errors, coverage = scored / 500::float8, mean IS NULL
		FROM eval.daily ORDER BY 1`, "answered|500|100|400|0|0|t|f", "non_answer|500|500|0|0|0|t|t")

	value := func(sql string) float64 {
		x, err := strconv.ParseFloat(s.Rows(sql + ` WHERE metric = 'answered'`)[0], 64)
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
	plain, drawn := value(`SELECT avg(score) FROM eval.scores`), value(`SELECT sum(score) FROM eval.scores`)
	want := 4 * drawn / (4*drawn + 80)
	for _, column := range []string{"mean", "pass_rate"} {
		if got := value(`SELECT ` + column + ` FROM eval.daily`); math.Abs(got-want) > 1e-9 || math.Abs(got-0.8) > 0.1 || plain > 0.6 {
			t.Errorf("%s is %v, want %v, which is near 0.8 where the plain mean (%v) is not", column, got, want, plain)
		}
	}
}

func TestDailyKeepsVersionsAndResultsApart(t *testing.T) {
	t.Parallel()
	config := func(b int) string {
		return fmt.Sprintf(`metrics: [{type: expression, scope: turn, expr: '{a: 1, b: %d}', when: 'conversation_id != "left out"'}]`, b)
	}
	old := apptest.Serve(t, apptest.Options{Config: config(0)})
	old.Send(apptest.Turn("before", 1), apptest.Turn("left out", 1))
	old.AwaitGrouped()
	old.Stop()
	s := apptest.Serve(t, apptest.Options{DatabaseURL: old.URL, Config: config(1)})
	s.Send(apptest.Turn("after", 1))
	s.Await(`SELECT mean, coverage FROM eval.daily WHERE name LIKE '%b' ORDER BY 1`, "0|0.5", "1|1")
}

func TestBackfillWidensASampleAndItsWeights(t *testing.T) {
	t.Parallel()
	db := unscored(t, loneTurns(100))
	for _, step := range []struct{ key, want string }{
		{"sample: 0.1", "0.1"}, {"sample: 0.5", "0.5"}, {"sample: 0.2", "0.5"}, {"", "1"},
	} {
		db.Run("metrics: [{type: non_answer, "+step.key+"}]", "backfill")
		db.Expect(`SELECT DISTINCT sample_probability FROM eval.scores WHERE status = 'ok'`, step.want)
	}
	db.Expect(`SELECT scored, weight, coverage FROM eval.daily`, "100|100|1")
}

func TestValuesThatARuleMetExpireWithTheTranscript(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: `
retention: {transcripts: 1s}
metrics:
  - {type: non_answer, name: filtered, when: attributes.city == "Oslo"}
  - {type: non_answer, name: broken, when: int(attributes.city) > 0}`})
	s.Send(apptest.Turn("c", 1).With("city", "Bergen"), apptest.End("c", 1))
	s.Await(`SELECT count(*) FROM eval.turns WHERE 'expired' = ANY(flags)`, "1")
	s.Expect(`SELECT metric, status, reason FROM eval.scores ORDER BY 1`, "broken|error|", "filtered|skipped|")
	s.Expect(`SELECT sum(filtered) FROM eval.daily`, "1")
}
