package history

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
)

// content is what metrics read of the turns, with JSON values decoded.
func content(t *testing.T, turns []conversation.Turn) (decoded any) {
	t.Helper()
	for i := range turns {
		turn := &turns[i]
		turn.Root, turn.ConversationID, turn.App, turn.Attributes = conversation.SpanRef{}, "", "", nil
		turn.StartedAt, turn.EndedAt = time.Time{}, time.Time{}
	}
	if err := json.Unmarshal([]byte(encode(turns)), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func expectSameTurns(t *testing.T, transcript *input.Transcript) {
	t.Helper()
	spans, _, _, err := recite(transcript, "app", time.Now())
	if err != nil {
		t.Fatal(err)
	}
	byID := map[pcommon.TraceID]int{}
	var traces []telemetry.Trace
	for span := range telemetry.Spans(spans, time.Now()) {
		if _, ok := byID[span.TraceID()]; !ok {
			byID[span.TraceID()], traces = len(traces), append(traces, telemetry.Trace{ID: span.TraceID()})
		}
		traces[byID[span.TraceID()]].Spans = append(traces[byID[span.TraceID()]].Spans, span)
	}
	found := grouping.Turns(traces, grouping.Options{Idle: time.Hour})
	var got []conversation.Turn
	for _, turn := range found.Turns {
		if turn.Goal != transcript.Goal || turn.ReadyAt.After(turn.ArrivedAt) {
			t.Errorf("a turn has the goal %q and waits %s", turn.Goal, turn.ReadyAt.Sub(turn.ArrivedAt))
		}
		got = append(got, turn.Turn)
	}
	if diff := cmp.Diff(content(t, transcript.Batch().Turns), content(t, got)); diff != "" {
		t.Errorf("%s (-score +import):\n%s", transcript.ConversationID, diff)
	}
}

func TestImportGivesTheTurnsThatScoreReads(t *testing.T) {
	const system, hello = `{"role":"system","content":"Be brief.\n"},`, `{"role":"user","content":"Hello"},`
	const call = `{"role":"assistant","content":null,"tool_calls":[{"id":"a","function":{"name":"find","arguments":"{\"n\":1}"}}]}`
	const tools = `["wait",{"type":"function","function":{"name":"find","description":"Finds.","parameters":{"type":"object"}}}]`
	for name, messages := range map[string]string{
		"repeated text":      system + strings.Repeat(`{"role":"user","content":"ok"},{"role":"assistant","content":"ok"},`, 3) + `{"role":"user","content":"ok"}`,
		"greeting first":     system + `{"role":"assistant","content":"Welcome"},` + hello + hello + `{"role":"assistant","content":"Hi"}`,
		"greeting alone":     system + `{"role":"assistant","content":"Welcome"}`,
		"greeting, no reply": `{"role":"assistant","content":"Welcome"},{"role":"user","content":"Hello"}`,
		"blank reply":        hello + `{"role":"assistant","content":""}`,
		"pasted JSON":        `{"role":"user","content":"{\"input\": \"x\"}"},{"role":"assistant","content":"{\"output\": \"y\"}"}`,
		"JSON and a prompt":  system + `{"role":"user","content":"[{\"type\": \"text\", \"text\": \"x\"}]"},{"role":"assistant","content":" \"y\" "}`,
		"title request":      `{"role":"system","content":"Generate a short title for this conversation."},` + hello + `{"role":"assistant","content":"A greeting"}`,
		"unanswered tool":    hello + call,
		"same tool twice":    hello + call + `,{"role":"tool","tool_call_id":"a","content":"Error: busy"},` + call + `,{"role":"tool","tool_call_id":"a","content":"{\"found\":[1]}"},{"role":"assistant","content":"One."}`,
		"failed tool":        hello + `{"role":"assistant","content":"No.","tool_calls":[{"name":"find","arguments":{},"result":"12","error":"timeout"}]}`,
		"context, metadata":  hello + `{"role":"assistant","content":"Hi","context":["one","{\"text\":\"two\"}","one"],"metadata":{"tier":"gold","n":[1.5]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			file := `{"goal":"say hello","messages":[` + messages + `]} {"tools":` + tools + `,"messages":[` + messages + `]}`
			for record, err := range input.Read(name, strings.NewReader(file)) {
				if err != nil {
					t.Fatal(err)
				}
				expectSameTurns(t, record.Transcript)
			}
		})
	}
}

func TestImportOfTranscriptFiles(t *testing.T) {
	paths, _ := filepath.Glob(os.Getenv("TRANSCRIPT_FILES"))
	if len(paths) == 0 {
		t.Skip("set TRANSCRIPT_FILES to a pattern, to compare import with score on files of your own")
	}
	for _, path := range paths {
		for record, err := range input.File(path) {
			if err != nil {
				t.Fatal(err)
			}
			if len(record.Transcript.Batch().Turns) > 0 {
				expectSameTurns(t, record.Transcript)
			}
		}
	}
}
