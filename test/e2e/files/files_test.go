package files

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// eventful has a batch with all that a turn can hold, and an aborted one.
func eventful(id string) ptrace.Traces {
	step := func(turn apptest.Span, operation, key, value string) apptest.Span {
		return turn.Tool(operation).With("gen_ai.operation.name", operation).With(key, value)
	}
	first := apptest.Turn(id, 1).With("conversation_goal", "Find the parcel").With("conversation_metadata", `{"tier":"gold"}`)
	failed, cut, silent := apptest.Turn(id, 2).With("output.value", ""), apptest.Turn(id, 3), apptest.Turn(id, 4).With("input.value", "").With("output.value", "")
	traces := apptest.Traces(slices.Concat(
		apptest.InRecording("one", failed, cut, first, silent, apptest.End(id, 4)),
		apptest.InRecording("two", apptest.Turn(id, 5), apptest.End(id, 5).With("conversation_end", "error")),
		[]apptest.Span{
			first.Tool("track").With("gen_ai.tool.call.arguments", `{"order":7}`).With("gen_ai.tool.call.result", "at the depot"),
			cut.Tool("unrecorded"),
			step(first, "retrieval", "gen_ai.retrieval.documents", `["Depots deliver in a day."]`),
			step(first, "chat", "gen_ai.tool.definitions", `[{"type":"function","name":"track","description":"Finds parcels."}]`).
				With("gen_ai.system_instructions", `[{"type":"text","content":"Be brief."}]`),
			step(silent, "chat", "gen_ai.request.model", "m"),
		})...)
	spans := traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans()
	spans.At(0).Status().SetCode(ptrace.StatusCodeError)
	spans.At(0).Status().SetMessage("the model is down")
	spans.At(1).SetDroppedAttributesCount(1)
	return traces
}

func promptsOf(judge *judgetest.Server, from int) (prompts []string) {
	for _, call := range judge.Calls()[from:] {
		prompts = append(prompts, call.Prompt)
	}
	slices.Sort(prompts)
	return prompts
}

func TestAConversationFromTheAPIScoresAsItWasStored(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, judgetest.Agreeable)
	config := judge.Config(`metrics: [{type: non_answer}, {type: turn_count}, {type: tool_use}, {type: groundedness}, {type: goal_completion},
  {type: expression, name: size, expr: len(messages)}, {type: expression, name: tier, scope: turn, expr: len(metadata)}]`)
	s := apptest.Serve(t, apptest.Options{Config: config})
	if status, body := s.Export(eventful("refund")); status != http.StatusOK {
		t.Fatal(status, body)
	}
	transcript, _, _ := strings.Cut(importedTranscripts, "\n{")
	transcript = strings.Replace(transcript, `{"role": "user"`, `{"role": "assistant", "content": "Hello!"}, {"role": "user"`, 1)
	if out := s.Run("import", apptest.File(t, "chat.json", transcript)); out.Status != 0 {
		t.Fatalf("got %+v", out)
	}
	s.GetAPI("/conversations/refund/scores?wait=30s").Has("complete", "true")
	saved := s.GetAPI("/conversations/refund").Has("batches.#.state", `["closed","aborted","closed"]`).
		Has("batches.0.turns.#.flags", `[[],[],["truncated"],["no_content"]]`).Has("batches.0.turns.0.system_prompt", "Be brief.").Body

	outcomes := func(scores string) (all []string) {
		for _, r := range gjson.Parse(scores).Array() {
			all = append(all, fmt.Sprint(r.Get("metric"), r.Get("turn"), r.Get("status"), r.Get("score").Float(), r.Get("passed"), r.Get("reason")))
		}
		return slices.Sorted(slices.Values(all))
	}
	const allScores = `[batches.#.scores,batches.#.turns.#.scores]|@flatten:{"deep":true}`
	stored, asked := outcomes(gjson.Get(saved, allScores).Raw), promptsOf(judge, 0)
	out := scoreInput(t, config, saved)
	if got := outcomes("[" + strings.ReplaceAll(out.Stdout, "}\n{", "},{") + "]"); out.Status != 0 || len(got) < 20 || !slices.Equal(got, stored) {
		t.Errorf("scored %q\nstored %q\n%s", got, stored, out.Stderr)
	}
	if diff := cmp.Diff(asked, promptsOf(judge, len(asked))); len(asked) == 0 || diff != "" {
		t.Errorf("the judge's prompts (-server +score):\n%s", diff)
	}

	copied := apptest.File(t, "copy.json", strings.Replace(saved, `"refund"`, `"copy"`, 1))
	for range 2 {
		if out := s.Run("import", copied); out.Status != 0 {
			t.Fatalf("got %+v", out)
		}
	}
	const content = `batches.#.{state,goal,"turns":turns.#.{greeting,input,output,error,system_prompt,tool_calls,tools,context,metadata,messages}}`
	imported := s.GetAPI("/conversations/copy").Has(content, gjson.Get(saved, content).Raw)
	if got := outcomes(gjson.Get(imported.Body, allScores).Raw); !slices.Equal(got, stored) {
		t.Errorf("imported %q\n  stored %q", got, stored)
	}
}

func TestTheDocumentedTableIsScoredAndImported(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(apptest.Path("docs/guides/score.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "```csv\n")
	table, _, _ := strings.Cut(rest, "```")
	expectScored(t, scoreInput(t, "metrics: [{type: expression, expr: len(messages)}]", table), 0, "4417 expression 0 2")

	db := apptest.WithoutServer(t)
	for _, text := range []string{table, "\uFEFFsep=;\r\n" + strings.NewReplacer(",", ";", "\n", "\r\n").Replace(table)} {
		apptest.ExpectCSV(t, db.Run("", "import", apptest.File(t, "chats.csv", text)), "1,0,0,0")
		db.Expect(`SELECT conversation_id, input, output FROM eval.turns`, "4417|Where is my parcel?|It is at the depot.")
	}
}
