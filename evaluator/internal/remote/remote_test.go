package remote_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func judged(t *testing.T, answer func(judgetest.Call) judgetest.Answer) (*judgetest.Server, evaluator.Settings) {
	server := judgetest.Start(t, answer)
	judges := map[string]*judge.Client{"default": storetest.Must(judge.New(judge.Config{BaseURL: server.URL, Model: "m"}))}
	metric := storetest.Must(metrics.New(map[string]any{"type": "answer_relevance"}, metrics.Env{Judges: judges}))
	return server, evaluator.Settings{Metrics: []metrics.Metric{metric}, Judges: judges, RetryFor: time.Hour}
}

func TestAnOutageIsRetriedAndTheResultStoredOnce(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	_, settings := judged(t, func(call judgetest.Call) judgetest.Answer {
		if call.N == 1 {
			return judgetest.Error(http.StatusServiceUnavailable, "", "busy")
		}
		return judgetest.Agreeable(call)
	})
	defer storetest.Background(t, s.Evaluator(settings).Run)()
	s.Send(apptest.Turn("c", 1))
	s.Await(`SELECT status, attempts FROM eval.score_history`, "ok|2")
}

func TestAnAnswerAboutAnErasedTurnIsThrownAway(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	var e *evaluator.Evaluator
	server, settings := judged(t, func(call judgetest.Call) judgetest.Answer {
		storetest.Must(e.EraseConversation(t.Context(), record.ConversationKey{Project: storetest.Project, ID: "c"}))
		return judgetest.Agreeable(call)
	})
	e = s.Evaluator(settings)
	stop := storetest.Background(t, e.Run)
	s.Send(apptest.Turn("c", 1))
	s.Await(`SELECT count(*) FROM eval.spans`, "0")
	stop()
	if len(server.Calls()) != 1 {
		t.Errorf("%d calls", len(server.Calls()))
	}
	s.Expect(`SELECT count(*) FROM eval.score_history`, "0")
}
