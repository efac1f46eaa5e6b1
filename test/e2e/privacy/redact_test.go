package privacy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

var (
	planted      = []string{"ann.lee@example.org", "555-0132", "4111 1111 1111 1111", "5555555555554444", "Zq8Zq8Zq8Zq8Zq8Zq8", "EMP-40213"}
	plantedProse = `I am ann.lee@example.org, (415) 555-0132, card 4111 1111 1111 1111 or 5555555555554444, key sk-` + planted[4] + `, EMP-40213, order 88213`
)

const redactAll = "redact: {patterns: {employee: 'EMP-\\d{5}'}}\n"

// sendLog exports a message of a span's model call as a log record.
func sendLog(t *testing.T, s *apptest.Server, span apptest.Span, content string) {
	t.Helper()
	logs := plog.NewLogs()
	record := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.SetEventName("gen_ai.user.message")
	record.SetTraceID(span.TraceID())
	record.SetSpanID(span.SpanID())
	record.Body().SetEmptyMap().PutStr("content", content)
	encoded, _ := new(plog.ProtoMarshaler).MarshalLogs(logs)
	if status, body := s.Post("/v1/logs", "application/x-protobuf", encoded); status != http.StatusOK {
		t.Fatalf("export logs: %d %s", status, body)
	}
}

func inNoTable(t *testing.T, s *apptest.Server, texts ...string) {
	t.Helper()
	for table, rows := range s.Dump() {
		for _, text := range texts {
			if strings.Contains(rows, text) {
				t.Errorf("%s holds %q", table, text)
			}
		}
	}
}

func inTables(t *testing.T, s *apptest.Server, text string, tables ...string) {
	t.Helper()
	holding := s.Holding(text)
	for _, table := range tables {
		if !slices.Contains(holding, table) {
			t.Errorf("%q is not in %s, only in %v", text, table, holding)
		}
	}
}

func TestRedactionComesBeforeStorageAndJudges(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, judgetest.Agreeable)
	s := apptest.Serve(t, apptest.Options{Config: judge.Config(redactAll + "metrics: [{type: answer_relevance}, {type: coherence}]")})

	const id = "+14155550100"
	inner, _ := json.Marshal(map[string]any{"note": "\n" + plantedProse, "card": 5555555555554444})
	arguments, _ := json.Marshal(map[string]string{"body": strings.ReplaceAll(string(inner), "@", `\u0040`)})
	turn := apptest.Turn(id, 1).With("input.value", plantedProse).With("output.value", planted[0]).With("user.id", planted[0]).
		With("conversation_goal", plantedProse).With("conversation_batch_id", "b@example.com").
		With("nested", map[string]any{planted[0]: []any{plantedProse, []byte(plantedProse), 5555555555554444}})
	tool := turn.Tool("mail "+planted[0]).With("gen_ai.tool.call.arguments", string(arguments))
	framework := apptest.Turn("", 1).With("metadata", `{"thread_id":"t@example.com","user_id":"ann.lee@example.org"}`)
	traces := apptest.Traces(turn, tool, framework, apptest.End(id, 1).With("conversation_batch_id", "b@example.com"))
	resource := traces.ResourceSpans().At(0)
	resource.Resource().Attributes().PutStr("owner", plantedProse)
	resource.ScopeSpans().At(0).Scope().Attributes().PutStr("owner", plantedProse)
	span := resource.ScopeSpans().At(0).Spans().At(1)
	span.Status().SetMessage(plantedProse)
	span.Events().AppendEmpty().Attributes().PutStr("exception.message", plantedProse)
	span.Links().AppendEmpty().Attributes().PutStr("why", plantedProse)
	sendLog(t, s, tool, plantedProse)
	if status, body := s.Export(traces); status != http.StatusOK {
		t.Fatal(status, body)
	}
	s.Await(`SELECT count(*) FROM eval.scores WHERE status = 'ok'`, "3")

	transcript, _ := json.Marshal(map[string]any{"goal": plantedProse, "messages": []map[string]any{
		{"role": "user", "content": plantedProse},
		{"role": "assistant", "content": plantedProse, "context": []string{plantedProse}, "metadata": map[string]any{"to": plantedProse}},
	}})
	s.CallAPI(http.MethodPost, "/score", string(transcript)).Has("results.#.status", `["ok","ok"]`)

	inNoTable(t, s, append(planted, "ann.lee")...)
	inTables(t, s, "order 88213", "evaluator.bodies", "evaluator.logs", "evaluator.turns", "evaluator.batches")
	requests := ""
	for _, call := range judge.Calls() {
		requests += fmt.Sprint(call.Body)
	}
	for _, text := range planted {
		if strings.Contains(requests, text) || !strings.Contains(requests, "order 88213") {
			t.Errorf("the judge saw %q, or not the rest:\n%s", text, requests)
		}
	}
	s.Expect(`SELECT conversation_id FROM eval.turns ORDER BY conversation_id COLLATE "C"`, id, "t@example.com")
	s.Expect(`SELECT batch_id, regexp_replace(input, '_[a-z]{10}', '', 'g'), output = user_id, strpos(input, output) > 0,
		left((tool_calls->0->'arguments'->>'body')::jsonb->>'card', 6) FROM eval.turns WHERE conversation_id = '`+id+`'`,
		"b@example.com|I am [EMAIL], [PHONE], card [CARD] or [CARD], key [SECRET], [EMPLOYEE], order 88213|t|t|[CARD_")

	// Placeholders outlast the process, so a user is found by their address.
	s.Stop()
	if out := s.Run("erase", "--user", planted[0], "--format=csv"); !strings.Contains(out.Stdout, planted[0]+",2,4,2,3") {
		t.Errorf("%+v", out)
	}
	inNoTable(t, s, "order 88213", id)
}

func TestPrivacyConfigMistakes(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{
		"redact: true\nretention: {spans: 7d, scores: 36h}": "",
		"redact: {}":                            "",
		"redact: false":                         "",
		"redact:\n  detect: [email, names]":     "line 2: redact.detect[1]: must be one of email, phone, card, secret",
		"redact: {detect: []}":                  "nothing would be redacted",
		"redact:\n  patterns:\n    staff: '(a'": "line 3: redact.patterns.staff: error parsing regexp",
		"redact: {patterns: {staff: 'a*'}}":     "must not match empty text",
		"redact: {key: short}":                  "redact.key: must be at least 16",
		"redact:":                               "line 1: redact: must be true, false",
		"retention: {spans: 30}":                "retention.spans: must be a duration with its unit",
		"retention: {scores: 0d}":               "leave it out to keep them for ever",
	} {
		out := apptest.Run(t, "check", "--offline", "--config", apptest.File(t, "c.yaml", config))
		if (out.Status == 0) != (want == "") || !strings.Contains(out.Stderr, want) {
			t.Errorf("%s\ngot %+v, want %q", config, out, want)
		}
	}
}
