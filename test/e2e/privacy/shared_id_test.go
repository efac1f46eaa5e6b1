package privacy

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// underOneID returns two turns of each user. Each model call sends the history of all.
func underOneID(users int) (spans []apptest.Span) {
	var history []map[string]string
	for n := range 2 * users {
		turn := apptest.Turn("default", n+1).With("user.id", fmt.Sprint("u", n%users))
		input := fmt.Sprintf("Where is parcel number %d?", n)
		if n%users == 1 {
			input = fmt.Sprintf(`My "code" is %s, try %d.`, private, n)
		}
		turn = turn.With("input.value", input).With("output.value", "I will look that up for you.")
		history = append(history, map[string]string{"role": "user", "content": input})
		sent, _ := json.Marshal(history)
		history = append(history, map[string]string{"role": "assistant", "content": "I will look that up for you."})
		spans = append(spans, turn, apptest.Span{Trace: turn.Trace, Name: "chat", Parent: turn.Name, Start: turn.Start, Attributes: map[string]any{
			"gen_ai.operation.name": "chat", "gen_ai.input.messages": string(sent),
			"gen_ai.system_instructions": strings.Repeat("Be kind. ", 20) + "The last message was: " + history[max(len(history)-4, 0)]["content"],
		}})
	}
	return spans
}

func TestErasingAUserOfASharedIDKeepsTheOthers(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	s.Send(append(underOneID(12), apptest.End("default", 24))...)
	s.Await(apptest.CountRows, "1|ok|24|t")
	if out := s.Run("inspect"); !strings.Contains(out.Stdout, `12 users share the conversation id "default"`) {
		t.Errorf("%+v", out)
	}
	before := s.Rows(apptest.EverythingStored)
	trial := s.Run("erase", "--user=u1", "--format=csv", "--dry-run")
	s.Expect(apptest.EverythingStored, before...)
	s.Expect(`SELECT count(*) FROM evaluator.erasures`, "0")

	out := s.Run("erase", "--user=u1", "--format=csv")
	if !strings.HasSuffix(out.Stdout, "user,u1,0,4,2,2\n") || out.Stdout != trial.Stdout || !strings.Contains(out.Stderr, "shared by many users") {
		t.Errorf("the dry run gave %+v, and the erasure %+v", trial, out)
	}
	s.AwaitGrouped()
	inNoTable(t, s, private)
	s.Expect(`SELECT count(*), max(position), count(*) FILTER (WHERE user_id = 'u1' OR output <> 'I will look that up for you.') FROM evaluator.turns WHERE is_current`, "22|22|0")
	s.Await(`SELECT score FROM eval.scores WHERE metric = 'turn_count'`, "22")

	s.Send(apptest.Turn("default", 30).With("user.id", "u2"))
	s.Await(`SELECT count(*) FROM eval.turns`, "23")

	// The id stays shared, however few are left.
	s.Run("erase", "--user=u3", "--user=u4", "--user=u5", "--user=u6", "--user=u7")
	s.Expect(`SELECT count(*) FROM eval.turns`, "13")
}

func TestAChatOfAFewGoesWholeAndWhatFollowsIsCounted(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	spans := underOneID(3)
	s.Send(spans...)
	s.AwaitGrouped()
	s.Run("erase", "--user=u1")
	s.Expect(`SELECT count(*) FROM eval.spans`, "0")

	s.Send(spans[0], apptest.Turn("default", 30))
	s.Await(`SELECT sum(count) FROM evaluator.incidents WHERE kind = 'erased'`, "2")
	if out := s.Run("inspect"); !strings.Contains(out.Stdout, "2 spans were acknowledged and dropped") || strings.Contains(out.Stdout, "ever arrived") {
		t.Errorf("%+v", out)
	}
	if _, page := s.Get("/metrics"); !strings.Contains(page, "evaluator_spans_erased_total 2") {
		t.Error("Prometheus does not count them")
	}
}

// A prompt that two conversations share is stored once, and stays for as long as either does.
func TestASharedSystemPromptGoesWithItsLastConversation(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	common := "You help the customers of a shop. " + fmt.Sprint(rand.New(rand.NewPCG(1, 1)).Perm(300))
	for _, id := range []string{"ann-1", "ann-2", "bob"} {
		prompt := common
		if id != "bob" {
			prompt += " The customer lives at " + private + "."
		}
		for n := 1; n <= 2; n++ {
			turn := apptest.Turn(id, n)
			s.Send(turn, apptest.Span{Trace: turn.Trace, Name: "chat", Parent: turn.Name, Start: turn.Start, Attributes: map[string]any{
				"gen_ai.operation.name": "chat", "gen_ai.system_instructions": prompt,
				"gen_ai.input.messages": fmt.Sprintf(`[{"role":"user","content":"Question %d?"}]`, n),
			}})
		}
	}
	s.AwaitGrouped()
	const prompts = `SELECT conversation_id, system_prompt LIKE '%` + private + `%', length(system_prompt) > 1000, revision FROM eval.turns WHERE position = 2 ORDER BY 1`
	for _, c := range []struct {
		id   string
		left []string
	}{{"ann-1", []string{"ann-2|t|t|1", "bob|f|t|1"}}, {"ann-2", []string{"bob|f|t|1"}}} {
		s.Run("erase", "--conversation", c.id)
		s.Stop()
		if out := s.Run("backfill", "--regroup", "--settle=0s"); out.Status != 0 {
			t.Fatalf("%+v", out)
		}
		s.Expect(prompts, c.left...)
		s.Start()
	}
	s.Expect(`SELECT count(*) FROM evaluator.incidents`, "0")
	inNoTable(t, s, private)
}
