package learning

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/outcomes"
)

const learnsSolved = "metrics: [{type: learned, name: estimate, label: solved}]"

// awaitModel waits until a replica scores with a model, or with none.
func awaitModel(t *testing.T, s *apptest.Server, id string) {
	t.Helper()
	apptest.Eventually(t, func() error {
		answer := s.CallAPI("POST", "/score", outcomes.Transcripts(outcomes.English.Chats(9, 1), 0))
		if got := gjson.Get(answer.Body, "results.0.details.model").Str; answer.Status != 200 || got != id {
			return fmt.Errorf("the model is %q, not %q", got, id)
		}
		return nil
	})
}

func TestModelsAreAdoptedRolledBackAndForgotten(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: learnsSolved})
	other := apptest.Serve(t, apptest.Options{Config: learnsSolved, DatabaseURL: s.URL})
	train := func(want string, args ...string) string {
		t.Helper()
		report := succeeded(t, s.Run(append([]string{"train", "--label=solved", "--format=json"}, args...)...))
		if report.Get("decision").Str != want {
			t.Fatalf("got %s, want %s", report.Raw, want)
		}
		return report.Get("model").Str
	}
	english, russian := outcomes.English.Chats(1, 100), outcomes.Russian.Chats(2, 100)
	send(s, english)
	send(s, russian)
	apptest.ExpectFailure(t, s.Run("train", "--label=solved"), "needs 30 more", "no label named")
	label(t, s, english[:22], "")
	apptest.ExpectFailure(t, s.Run("train", "--label=solved"), "needs 8 more")

	label(t, s, english, "")
	train("not_kept", "--dry-run")
	first := train("put_into_use")
	awaitModel(t, other, first)
	train("already_in_use")
	apptest.ExpectFailure(t, s.Run("train", "--label=solved", "--rollback"), "no earlier model")
	apptest.ExpectFailure(t, s.Run("train", "--label=solved", "--project=another"), "needs 30 more")

	label(t, s, russian, "")
	second := train("put_into_use")
	awaitModel(t, other, second)
	awaitModel(t, s, second)
	send(s, outcomes.Russian.Chats(3, 1))
	s.Expect(`SELECT details->>'model' FROM eval.scores WHERE conversation_id = 'chat-3-0'`, second)
	version := s.Rows(`SELECT metric_version FROM eval.scores WHERE conversation_id = 'chat-3-0'`)[0]

	succeeded(t, s.Run("train", "--label=solved", "--rollback"))
	awaitModel(t, other, first)
	succeeded(t, s.Run("backfill"))
	s.Expect(`SELECT DISTINCT details->>'model', metric_version = '`+version+`' FROM eval.scores`, first+"|f")
	train("put_into_use")

	// Half of the Russian labels are withdrawn, and what is left teaches less.
	s.Rows(`DELETE FROM evaluator.labels WHERE conversation_id ~ '^chat-2-(\d\d)$' AND conversation_id !~ '0$'`)
	train("no_better_than_in_use")

	// Only the second model learned from this user, and it need not be beaten now.
	succeeded(t, s.Run("erase", "--user=user-of-chat-2-1"))
	third := train("put_into_use", "--force")
	s.Expect(`SELECT id, in_use FROM eval.models ORDER BY trained_at`, first+"|f", third+"|t")

	// Even a training that is refused forgets.
	succeeded(t, s.Run("erase", "--conversation=chat-1-1"))
	s.Rows(`DELETE FROM evaluator.labels`)
	if out := s.Run("train", "--label=solved"); out.Status == 0 {
		t.Errorf("got %+v", out)
	}
	s.Expect(`SELECT count(*) FROM eval.models`, "0")
	awaitModel(t, other, "")
}

func TestAServerRetrainsOnTurnsAndOldModelsExpire(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: "metrics: [{type: learned, name: estimate, label: solved, retrain: 1s}]"})
	chats := outcomes.Japanese.Chats(1, 120)
	send(s, chats)
	label(t, s, chats, "2")
	s.Await(`SELECT scope, examples, agreement > 0.8 FROM eval.models WHERE in_use`, "turn|120|t")
	awaitModel(t, s, s.Rows(`SELECT id FROM eval.models WHERE in_use`)[0])
	send(s, outcomes.Japanese.Chats(2, 1))
	s.Expect(`SELECT scope, count(score) FROM eval.scores WHERE conversation_id = 'chat-2-0' GROUP BY 1`, "turn|2")
	s.AwaitSeries(`evaluator_results_total\{metric="estimate",status="ok"\} 2`)

	s.Stop()
	label(t, s, outcomes.Japanese.Chats(2, 1), "2")
	latest := succeeded(t, s.Run("train", "--label=solved", "--force", "--format=json")).Get("model").Str
	s.Rows(`UPDATE evaluator.models SET trained_at = trained_at - interval '2 days'`)
	s.Configure(learnsSolved + "\nretention: {spans: 24h, transcripts: 24h}")
	s.Start()
	s.Await(`SELECT id FROM eval.models`, latest)
}
