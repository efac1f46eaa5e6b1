package privacy

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// Either side may come first, and so be the one that the other copies from.
func TestErasePartsSpansThatShareABody(t *testing.T) {
	t.Parallel()
	mine, before, after := onSocket(privateTurn("c", 2)), onSocket(apptest.Turn("kept", 1)), onSocket(apptest.Turn("kept", 3))
	look := before.Tool("look").With("note", "<look>")
	spans := []apptest.Span{mine, before, privateTool(mine, "book"), look, after}
	for first := range 2 {
		t.Run(spans[first].Name, func(t *testing.T) {
			t.Parallel()
			s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
			request := slices.Concat(spans[first:], spans[:first])
			s.Send(request...)
			s.AwaitGrouped()
			s.CallAPI(http.MethodDelete, "/conversations/c", "").Has("[spans,turns]", "[2,1]")
			inNoTable(t, s, private)

			s.Send(request...)
			if out := s.Run("backfill", "--regroup", "--settle=0s"); out.Status != 0 {
				t.Fatalf("%+v", out)
			}
			s.AwaitGrouped()
			inNoTable(t, s, private)
			s.Expect(`SELECT revision, is_current, input, jsonb_array_length(tool_calls) FROM evaluator.turns ORDER BY started_at`,
				"1|t|Question 1?|1", "1|t|Question 3?|")
			if n := strings.Count(s.Dump()["evaluator.bodies"], "<look>"); n != 1 {
				t.Errorf("a survivor is stored %d times", n)
			}
			if _, page := s.Get(fmt.Sprintf("/traces/%s?span=%s", look.TraceID(), look.SpanID())); !strings.Contains(page, "&lt;look&gt;") {
				t.Errorf("the trace page lacks a survivor:\n%s", page)
			}
		})
	}
}

// A span is chosen for erasure by its log records, which mostly come before it.
func TestEraseHoldsAgainstASharedBodyThatArrivesMeanwhile(t *testing.T) {
	t.Parallel()
	mine, neighbour := onSocket(privateTurn("c", 1)), onSocket(apptest.Turn("kept", 2))
	late := privateTool(mine, "late")
	for _, request := range [][]apptest.Span{{late, neighbour}, {neighbour, late}} {
		t.Run(request[0].Name, func(t *testing.T) {
			t.Parallel()
			s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
			s.Send(mine)
			sendLog(t, s, late, private)
			s.AwaitGrouped()

			// Labels are deleted after the bodies have been read, and before the spans are deleted.
			release := s.Lock("evaluator.labels IN SHARE MODE")
			var erasing sync.WaitGroup
			erasing.Go(func() { s.CallAPI(http.MethodDelete, "/conversations/c", "").Has("turns", "1") })
			s.Await(`SELECT count(*)`+apptest.OurSessions+` AND wait_event = 'relation'`, "1")
			s.Send(request...)
			release()
			erasing.Wait()

			s.AwaitGrouped()
			inNoTable(t, s, private)
			s.Expect(`SELECT conversation_id, input FROM eval.turns`, "kept|Question 2?")
		})
	}
}
