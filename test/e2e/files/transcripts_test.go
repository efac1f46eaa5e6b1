package files

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func column(lines, path string) (values []string) {
	for line := range strings.Lines(lines) {
		values = append(values, gjson.Get(line, path).String())
	}
	return values
}

func TestAnExportScoresAsItWasStored(t *testing.T) {
	t.Parallel()
	// The judge's reason is a checksum of its prompt, so any difference in what it is shown changes the result.
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		answer := judgetest.Agreeable(call)
		answer.Content = strings.ReplaceAll(answer.Content, `"reason":"fine"`, fmt.Sprintf(`"reason":"%x"`, crc32.ChecksumIEEE([]byte(call.Prompt))))
		return answer
	})
	config := judge.Config(`context_tools: [search]
labels: {cause: {choices: [slow, wrong]}}
metrics: [{type: non_answer}, {type: turn_count}, {type: coherence, mode: heuristic}, {type: goal_completion, mode: heuristic}, {type: answer_relevance},
  {type: groundedness}, {type: tool_use}, {type: coherence, mode: llm, name: judged}, {type: role_adherence}]`)
	s := apptest.Serve(t, apptest.Options{Config: config})
	first := apptest.Turn("traced", 1).With("conversation_goal", "Find <the> parcel").With("conversation_metadata", `{"tier":"gold"}`).
		With("input.value", `{"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Where is it?"}]}`)
	unanswered := apptest.Turn("traced", 2)
	delete(unanswered.Attributes, "output.value")
	traces := apptest.Traces(first, first.Tool("search").With("gen_ai.tool.call.arguments", `{"q":"a < b"}`).With("gen_ai.tool.call.result", "At the depot."), first.Tool("ping"),
		unanswered, apptest.Turn("traced", 3), apptest.Turn("traced", 4).With("output.value", "I cannot help with that."), apptest.End("traced", 4),
		apptest.Turn("traced", 5), apptest.End("traced", 5).With("conversation_end", "error"))
	for _, span := range traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
		if span.SpanID() == apptest.Turn("traced", 3).SpanID() {
			span.Status().SetCode(2)
			span.Status().SetMessage("timeout")
		}
	}
	s.Export(traces)
	imported := s.Run("import", apptest.File(t, "chat.jsonl", `{"conversation_id":"imported","labels":{"helpful":true},
		"tools":[{"name":"track","description":"Finds a parcel","parameters":{"type":"object"}}],"messages":[
		{"role":"assistant","content":"Welcome."},{"role":"user","content":"Hi"},{"role":"user","content":"Where is 4417?"},
		{"role":"assistant","content":"One moment.","tool_calls":[{"id":"1","function":{"name":"track","arguments":"{\"order\":4417}"}}]},
		{"role":"tool","tool_call_id":"1","content":"at the depot"},{"role":"assistant","content":"At the depot.","context":["Depots deliver daily."]},
		{"role":"user","content":"Thanks"}]}`))
	if imported.Status != 0 {
		t.Fatal(imported)
	}
	s.Await(`SELECT count(*) FROM eval.scores WHERE metric = 'judged'`, "3")
	s.Await(`SELECT count(*) FROM evaluator_jobs.river_job WHERE kind = 'evaluation' AND finalized_at IS NULL`, "0")
	s.CallAPI(http.MethodPost, "/labels", `{"conversation_id":"imported","name":"helpful","value":false,"author":"second","comment":"slow"}`)
	s.CallAPI(http.MethodPost, "/labels", `{"conversation_id":"imported","turn":2,"name":"rude","value":1}`)

	s.CallAPI(http.MethodPost, "/labels", `{"conversation_id":"imported","name":"cause","value":"slow"}`)

	exported := s.Run("transcripts")
	if got := column(exported.Stdout, "labels"); !slices.Equal(got, []string{`{"cause":"slow","helpful":0.5}`, "", ""}) {
		t.Fatalf("labels are %q in %+v", got, exported)
	}
	file, configFile := apptest.File(t, "set.jsonl", exported.Stdout), apptest.File(t, "config.yaml", config)
	const results = `SELECT concat_ws(' ', s.conversation_id, metric, CASE scope WHEN 'turn' THEN position END, status, round(score::numeric, 9)::float8, reason)
		FROM eval.scores s JOIN eval.turns t ON t.id = turn_id`
	stored := slices.Sorted(slices.Values(s.Rows(results)))
	var again []string
	for line := range strings.Lines(apptest.Run(t, "score", "--format=json", "--config", configFile, file).Stdout) {
		var words []string
		for _, value := range gjson.GetMany(line, "conversation_id", "metric", "turn", "status", "score", "reason") {
			if value.Type == gjson.Number {
				words = append(words, fmt.Sprintf("%.9g", value.Num))
			} else if value.Type != gjson.Null {
				words = append(words, value.Str)
			}
		}
		again = append(again, strings.Join(words, " "))
	}
	if diff := cmp.Diff(stored, slices.Sorted(slices.Values(again))); diff != "" || len(stored) < 35 {
		t.Errorf("%d stored results, and score differs: %s", len(stored), diff)
	}

	other := apptest.WithoutServer(t)
	if out := other.Run(config, "import", file); out.Status != 0 {
		t.Fatal(out)
	}
	if diff := cmp.Diff(stored, slices.Sorted(slices.Values(other.Rows(results)))); diff != "" {
		t.Errorf("import differs: %s", diff)
	}
	const labels = `SELECT name, scope, value, category, author, comment, is_matched FROM eval.labels ORDER BY 1, 3`
	other.Expect(labels, s.Rows(labels)...)

	edited := apptest.File(t, "edited.jsonl", strings.ReplaceAll(exported.Stdout, "I cannot help with that.", "It comes today."))
	if out := apptest.Run(t, "score", edited); strings.Contains(out.Stdout, "refusal") || !strings.Contains(apptest.Run(t, "score", file).Stdout, "refusal") {
		t.Errorf("an edited reply does not count: %+v", out)
	}
}

func TestTranscriptsTakeTheListsFilters(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: `metrics: [{type: expression, name: length, scope: turn, expr: "len(output)", direction: lower_is_better, threshold: 5}]`})
	reply := func(id string, n int, text string) apptest.Span {
		return apptest.Turn(id, n).With("output.value", text)
	}
	s.Send(reply("worst", 1, "It can’t be longer"), apptest.End("worst", 1), reply("worst", 2, "ok"), reply("bad", 3, "longer").With("user.id", "u1"),
		reply("expired", 4, "It is the longest of them all"), reply("alone", 5, "ok").With("conversation_id", ""))
	s.Await(`SELECT count(*) FROM eval.scores`, "5")
	s.Rows(`UPDATE evaluator.turns SET expired = true WHERE conversation_id = 'expired'`)
	alone := "turn-" + s.Rows(`SELECT id FROM eval.turns WHERE conversation_id IS NULL`)[0]

	for _, c := range []struct{ flags, query, want string }{
		{"", "", alone + " bad worst worst"},
		{"--metric length --failed", "metric=length&show=failed", "bad worst"},
		{"--failed --sort worst --limit 1", "show=failed&sort=worst&limit=1", "worst"},
		{"--failed --search CAN'T", "show=failed&q=CAN'T", "worst"},
		{"--user u1 --app support --app-version 1.0 --since 2d", "user=u1&app=support&version=1.0&from=2d", "bad"},
		{"--id worst", "id=worst", "worst worst"},
		{"--until 2020-01-01", "to=2020-01-01", ""},
	} {
		out := s.Run(append([]string{"transcripts"}, strings.Fields(c.flags)...)...)
		if got := strings.Join(column(out.Stdout, "conversation_id"), " "); got != c.want || out.Status != 0 {
			t.Errorf("%s gives %q, want %q: %s", c.flags, got, c.want, out.Stderr)
		}
		if status, body := s.Get("/api/v1/transcripts?" + c.query); status != http.StatusOK || body != out.Stdout {
			t.Errorf("%s: the API gives %d %s", c.query, status, body)
		}
	}
	if out := s.Run("transcripts"); !strings.Contains(out.Stderr, "Left out 1 conversation") {
		t.Errorf("nothing says what was left out: %s", out.Stderr)
	}
	if out := s.Run("transcripts", "--project", "other"); out.Stdout != "" {
		t.Errorf("another project sees %s", out.Stdout)
	}
	s.CallAPI(http.MethodPost, "/score", s.Run("transcripts", "--id", "bad").Stdout).Has("results.0.score", "6")
	apptest.ExpectFailure(t, s.Run("transcripts", "--show", "bad"), "failed, error")
	s.CallAPI(http.MethodGet, "/transcripts?limit=0", "").Refused(http.StatusBadRequest, "limit")
	s.CallAPI(http.MethodGet, "/transcripts?from=soon", "").Refused(http.StatusBadRequest, "not a time")
}
