package erase_test

import (
	"slices"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/erase"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var conversationC = record.ConversationKey{Project: storetest.Project, ID: "c"}

func eraser(s *storetest.Store) erase.Eraser {
	return erase.Eraser{Store: s.Store, Grouping: storetest.Grouping}
}

func TestAConversationGoesWhetherOrNotItWasGrouped(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Process(apptest.Turn("c", 1), apptest.Turn("c", 1).Tool("search"), apptest.Turn("kept", 7))
	s.Send(apptest.Turn("c", 2))
	if got := storetest.Must(eraser(s).Conversation(t.Context(), conversationC)); got != (storage.Erased{Conversations: 1, Spans: 3, Turns: 1, Scores: 1}) {
		t.Errorf("got %+v", got)
	}
	s.Expect(`SELECT conversation_id, (SELECT count(*) FROM eval.spans) FROM eval.turns`, "kept|1")
}

func TestAnErasureThatLosesADeadlockIsTriedAgain(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Process(apptest.Turn("c", 1))
	s.Rows(`
		CREATE SEQUENCE tries;
		CREATE FUNCTION lose_once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('tries') = 1 THEN RAISE deadlock_detected; END IF;
			RETURN OLD;
		END $$;
		CREATE TRIGGER lose BEFORE DELETE ON evaluator.turns FOR EACH ROW EXECUTE FUNCTION lose_once()`)
	if got := storetest.Must(eraser(s).Conversation(t.Context(), conversationC)); got != (storage.Erased{Conversations: 1, Spans: 1, Turns: 1, Scores: 1}) {
		t.Errorf("got %+v", got)
	}
	s.Expect(`SELECT last_value, (SELECT count(*) FROM eval.turns) FROM tries`, "2|0")
}

func TestWhatArrivesLaterIsNotHandedOn(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	storetest.Must(eraser(s).Conversation(t.Context(), conversationC))
	late, other := apptest.Turn("c", 1), apptest.Turn("kept", 1)
	s.Send(late, other)
	s.InTx(func(tx *storage.Tx) error {
		found := storetest.Must(gather.Traces(t.Context(), tx, gather.Whole(storetest.Keys(late, other)...), storetest.Grouping))
		groups, err := erase.Arrivals(t.Context(), tx, found.Groups, func(string, int) {})
		if got := gather.TracesOf(groups); !slices.Equal(got, storetest.Keys(other)) {
			t.Errorf("handed on %v", got)
		}
		return err
	})
	s.Expect(`SELECT trace_id FROM eval.spans`, other.TraceID().String())
}

// A worker that took one first would leave the count short, and its own referrers for later.
func TestReferringTracesAreNotOfferedToWorkersAtOnce(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	const id = "record-0123456789"
	turn := apptest.Turn("c", 1).With("ai.observability.record_id", id)
	s.Process(turn, apptest.Span{Trace: "evaluation", Name: "judge"}.With("ai.observability.eval.target_record_id", id))
	s.InTx(func(tx *storage.Tx) error {
		_, err := tx.EraseNames(t.Context(), storetest.Project, storetest.Must(tx.Outline(t.Context(), storetest.Keys(turn))))
		return err
	})
	s.Expect(`SELECT due_at > now() FROM evaluator.queue`, "t")
}
