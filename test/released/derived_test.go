package released

import (
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// If any of these changed, an upgrade would revise old turns, score them twice or strand their jobs.
func TestDerivedValuesAreTheReleases(t *testing.T) {
	t.Parallel()
	readAnswers(t, "derived.txt").expect(t, derive(t))
}

func TestRecordDerivedValues(t *testing.T) {
	onlyWhenRecording(t)
	writeAnswers(t, derive(t), "derived.txt",
		`SELECT DISTINCT metric, metric_version FROM eval.scores`,
		`SELECT conversation_id, position, id, batch_id FROM eval.turns`,
		`SELECT id, digest FROM evaluator.turns`,
		`SELECT conversation_id, id, digest FROM evaluator.batches`,
		`SELECT conversation_id, metric, id, status FROM eval.scores WHERE metric IN ('non_answer', 'sampled')`,
		`SELECT author, id FROM eval.labels`)
}

// derive stores a few conversations in an empty database.
func derive(t *testing.T) *apptest.DB {
	s := apptest.Serve(t, apptest.Options{Config: withJudge(t, "metrics.yaml", judgetest.Start(t, judgetest.Agreeable))})
	ann := person{"ann", "Oslo"}
	s.Send(slices.Concat(ann.fullChat("full"), ann.chat("plain"), ann.toolRound("linked"), []apptest.Span{ann.turn("", 1)})...)
	for _, request := range ann.logged("logged") {
		request.send(t, s)
	}
	s.AwaitGrouped()
	s.Await(`SELECT count(*) FROM eval.conversations WHERE state = 'closed'`, "4")
	labelEveryWay(t, s, "full", "context", "fine")
	return s.DB
}

func withJudge(t *testing.T, config string, judge *judgetest.Server) string {
	return strings.ReplaceAll(read(t, config), "JUDGE_URL", judge.URL)
}
