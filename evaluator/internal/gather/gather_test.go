package gather_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// bareCall is a model call in a trace of its own.
func bareCall(n int, sent, received string) apptest.Span {
	return apptest.Span{Trace: fmt.Sprint("call", n), Name: "chat", Start: time.Duration(n) * 2 * time.Second, Attributes: map[string]any{
		"gen_ai.operation.name": "chat", "gen_ai.conversation.id": "c", "gen_ai.input.messages": sent, "gen_ai.output.messages": received,
	}}
}

const (
	question = `{"role":"user","content":"Is it in stock?"}`
	asksTool = `{"role":"assistant","tool_calls":[{"id":"call_1","type":"function","function":{"name":"stock","arguments":"{}"}}]}`
)

var (
	firstRound  = bareCall(1, "["+question+"]", "["+asksTool+"]")
	secondRound = bareCall(2, "["+question+","+asksTool+`,{"role":"tool","tool_call_id":"call_1","content":"3"}]`, `[{"role":"assistant","content":"Three are left."}]`)
)

func gathered(t *testing.T, s *storetest.Store, due ...apptest.Span) (found gather.Found) {
	s.InTx(func(tx *storage.Tx) (err error) {
		found, err = gather.Traces(t.Context(), tx, gather.Whole(storetest.Keys(due...)...), storetest.Grouping)
		return err
	})
	return found
}

func TestALinkBringsInAnEarlierTrace(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Process(firstRound)
	s.Send(secondRound, apptest.Turn("other", 1))
	groups := gathered(t, s, secondRound, apptest.Turn("other", 1)).Groups
	if len(groups) != 2 || len(groups[0].Traces) != 2 || len(groups[0].Turns) != 1 || groups[0].Turns[0].Output != "Three are left." {
		t.Errorf("got %+v", groups)
	}
}

func TestAGroupIsLeftWhileAnotherWorkerHoldsPartOfIt(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Process(firstRound)
	free := apptest.Turn("other", 1)
	s.Send(secondRound, free)
	s.InTx(func(other *storage.Tx) error {
		storetest.Check(t, other.LockTraces(t.Context(), storetest.Keys(firstRound)...))
		if got := gather.TracesOf(gathered(t, s, secondRound, free).Groups); !slices.Equal(got, storetest.Keys(free)) {
			t.Errorf("gathered %v", got)
		}
		return nil
	})
}
