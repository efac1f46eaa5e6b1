package learning

import (
	"fmt"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/outcomes"
)

// knowing returns a judge that knows how each chat ended.
func knowing(t *testing.T, chats []outcomes.Chat) *judgetest.Server {
	return judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		category := "unresolved"
		for _, c := range chats {
			if c.Solved && strings.Contains(call.Prompt, c.Turns[1].Output) {
				category = "resolved"
			}
		}
		return judgetest.JSON(map[string]any{"reason": "So it ended.", "quote": "", "turn": 2, "category": category})
	})
}

func TestATenthIsJudgedAndAllIsScoredAndTheRateHoldsTheTruth(t *testing.T) {
	t.Parallel()
	chats, later := outcomes.English.Chats(1, 1500), outcomes.English.Chats(2, 60)
	judge := knowing(t, append(chats[:len(chats):len(chats)], later...))
	config := judge.Config("metrics:\n  - {type: resolution, sample: 0.1}\n  - {type: non_answer}\n  - {type: learned, name: estimate, from_metric: resolution}")
	s := apptest.Serve(t, apptest.Options{Config: config})
	send(s, chats)
	s.Await(`SELECT count(*), count(score) BETWEEN 120 AND 180 FROM eval.scores WHERE metric = 'resolution'`, "1500|t")
	s.Expect(`SELECT DISTINCT status, left(reason, 54) FROM eval.scores WHERE metric = 'estimate'`, "skipped|no model is in use: run train --from-metric resolution")
	calls := len(judge.Calls())

	report := succeeded(t, s.Run("train", "--from-metric=resolution", "--format=json"))
	if report.Get("decision").Str != "put_into_use" || report.Get("agreement.value").Num < 0.8 || report.Get("best_existing.agreement.value").Num > 0.7 || !report.Get("best_existing.name").Exists() {
		t.Fatalf("got %s", report.Raw)
	}
	succeeded(t, s.Run("backfill", "--metric=estimate"))
	s.Expect(`SELECT count(score), count(details->'held_out'), min(details->>'model') FROM eval.scores WHERE metric = 'estimate'`,
		fmt.Sprintf("1500|%d|%s", calls, report.Get("model").Str))
	if len(judge.Calls()) != calls {
		t.Error("the judge was called again")
	}

	rate := expectRate(t, s.Run("agreement", "--metric=estimate", "--from-metric=resolution", "--format=json"), chats)
	expectPage(t, s, "/?range=all", "Corrected rates", fmt.Sprintf("%.1f%%", 100*rate.Get("value").Num))

	// The judge can now be kept for the doubtful.
	s.Stop()
	s.Configure(strings.Replace(config, "sample: 0.1", "sample: '0.05 + 0.9 * doubt.estimate'", 1))
	s.Start()
	send(s, later)
	s.Await(`SELECT count(*) FROM eval.scores j JOIN eval.scores e USING (conversation_id)
		WHERE conversation_id LIKE 'chat-2-%' AND (j.metric, e.metric) = ('resolution', 'estimate')
		  AND abs(j.sample_probability - 0.05 - 0.9 * (e.details->>'doubt')::float8) < 1e-9`, "60")
}
