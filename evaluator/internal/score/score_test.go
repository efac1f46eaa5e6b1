package score_test

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/compare"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/score"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/monitor"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestComputedResultsAreStoredAndJudgedOnesQueued(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	judges := map[string]*judge.Client{"default": storetest.Must(judge.New(judge.Config{BaseURL: "http://127.0.0.1:1", Model: "m"}))}
	scorer := score.Scorer{
		Metrics: append(storetest.Metrics("non_answer", "turn_count"), storetest.Must(metrics.New(map[string]any{"type": "answer_relevance"}, metrics.Env{Judges: judges}))),
		Monitor: monitor.New(), Jobs: inner.Of(s.Evaluator(evaluator.Settings{})).Client,
	}
	answered, unanswered := apptest.Turn("c", 1), apptest.Turn("c", 2).With("output.value", "")
	s.Send(answered, unanswered)
	s.InTx(func(tx *storage.Tx) error {
		found := storetest.Must(gather.Traces(t.Context(), tx, gather.Whole(storetest.Keys(answered, unanswered)...), storetest.Grouping))
		round := scorer.Begin(tx)
		round.AddTurns(t.Context(), storetest.Must(compare.Groups(t.Context(), tx, found.Groups)).Turns)
		return round.Store(t.Context())
	})
	// A skip that is known without the judge needs no job.
	s.Expect(`SELECT metric, status FROM eval.scores ORDER BY started_at, metric`, "non_answer|ok", "answer_relevance|skipped", "non_answer|ok")
	s.Expect(`SELECT metric FROM `+jobs.Evaluations+` j`, "answer_relevance")
	s.Expect(`SELECT span_id FROM eval.score_links l JOIN eval.scores s ON s.id = l.score_id ORDER BY started_at LIMIT 1`, answered.SpanID().String())
}
