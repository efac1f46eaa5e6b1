package evaluator_test

import (
	"fmt"
	"slices"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// play sends an agent's spans to a running evaluator, and has each request grouped before the next.
func play(t *testing.T, agent workload.Agent, spansPerRequest, maxSpans int) *storetest.Store {
	s := storetest.Open(t)
	e := s.Evaluator(evaluator.Settings{Metrics: storetest.Metrics("non_answer")})
	e.Grouping.MaxSpans = maxSpans
	t.Cleanup(storetest.Background(t, e.Run))
	agent.Seed, agent.Start, agent.Conversations, agent.PromptBytes = 1, apptest.Epoch, 1, max(agent.PromptBytes, 100)
	for request := range workload.Pack(agent.Spans(), spansPerRequest) {
		storetest.Check(t, s.Writer.Traces(t.Context(), storetest.Project, storetest.Must(new(ptrace.ProtoUnmarshaler).UnmarshalTraces(request.Body))))
		s.Await(`SELECT count(*) FROM evaluator.queue WHERE due_at <= now()`, "0")
	}
	s.AwaitGrouped()
	return s
}

const everyTurn = `
	SELECT count(*), count(DISTINCT input), max(revision), min(jsonb_array_length(tool_calls)), array_agg(DISTINCT flags::text),
	       bool_and(substring(output FROM '\d+') = substring(input FROM '\d+')) FROM evaluator.turns`

func TestALongTraceGivesEachTurnOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("packs a hundred turns of history for every model call")
	}
	t.Parallel()
	for _, spansPerRequest := range []int{37, 1000} {
		t.Run(fmt.Sprint(spansPerRequest), func(t *testing.T) {
			t.Parallel()
			s := play(t, workload.Agent{Turns: 100, Rounds: 2, OneTrace: true}, spansPerRequest, 100)
			s.Expect(everyTurn, `100|100|1|2|{"{}"}|t`)
			s.Expect(`SELECT turn_count, state, revision FROM eval.conversations`, "100|closed|1")
		})
	}
}

func TestALateSpanRevisesOnlyItsTurnOfALongTrace(t *testing.T) {
	t.Parallel()
	s := play(t, workload.Agent{}, 1, 50)
	var turns []apptest.Span
	for n := 1; n <= 200; n++ {
		turn := apptest.Turn("c", n)
		turn.Trace, turn.Name, turn.Parent = "socket", fmt.Sprint(n), "connection"
		turns = append(turns, turn)
	}
	for some := range slices.Chunk(turns, 20) {
		s.Send(some...)
	}
	s.AwaitGrouped()
	s.Send(turns[30].Tool("late"))
	s.AwaitGrouped()
	s.Expect(`SELECT (SELECT count(*) FROM eval.turns), input FROM evaluator.turns WHERE revision > 1`, "200|Question 31?")
}

func TestATurnPastTheLimitKeepsItsRootAndAnswerAndHarmsNoOther(t *testing.T) {
	t.Parallel()
	s := play(t, workload.Agent{Turns: 1, Rounds: 150, NoHistory: true}, 40, 50)
	s.Expect(`SELECT input, output LIKE 'Here is%', flags, jsonb_array_length(tool_calls) < 150 FROM eval.turns`, workload.Question(1)+"|t|{truncated}|t")
	s.Await(`SELECT DISTINCT kind FROM evaluator.incidents`, "trace_cut")
}

func TestATurnLargerThanMemoryLosesOnlyWhatItRepeats(t *testing.T) {
	if testing.Short() {
		t.Skip("sends 80 MB")
	}
	t.Parallel()
	s := play(t, workload.Agent{Turns: 2, Rounds: 100, PromptBytes: 400_000, OneTrace: true}, 100, 20_000)
	s.Expect(everyTurn, `2|2|1|100|{"{}"}|t`)
}
