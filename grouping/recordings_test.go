package grouping_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// scriptedConversation is a conversation as expected.json states it.
type scriptedConversation struct {
	ID    string `json:"conversation_id"`
	Turns []scriptedTurn
	// MayBeTruncated says that a limit cut some values but spared the turns'
	// own text, so that the flag is neither required nor wrong.
	MayBeTruncated bool `json:"may_be_truncated"`
}

type scriptedTurn struct {
	Input, Output  string
	Tools, Context []string
	Flags          []conversation.Flag
	Failed         bool
	// These are nil where the library does not export them.
	Tokens      *[2]int64
	ToolResults *int `json:"tool_results"`
}

var recordedOptions = grouping.Options{Settle: 5 * time.Second, Idle: 15 * time.Minute, Gap: 2 * time.Hour}

func recordings(t *testing.T) map[string][]scriptedConversation {
	answers, err := filepath.Glob("testdata/recordings/*/expected.json")
	if err != nil || len(answers) == 0 {
		t.Fatalf("no recordings: %v", err)
	}
	scripts := map[string][]scriptedConversation{}
	for _, file := range answers {
		var expected struct{ Conversations []scriptedConversation }
		decodeRecorded(t, file, func(data []byte) (any, error) { return nil, json.Unmarshal(data, &expected) })
		scripts[filepath.Dir(file)] = expected.Conversations
	}
	return scripts
}

// TestRecordings compares what real instrumentation libraries exported with
// what the scripted user typed and saw. See testdata/recordings/README.md.
func TestRecordings(t *testing.T) {
	for folder, script := range recordings(t) {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			for order, turns := range map[string][]grouping.Turn{
				"as sent":        grouping.Turns(recordedTraces(t, folder, false), recordedOptions).Turns,
				"reversed":       grouping.Turns(recordedTraces(t, folder, true), recordedOptions).Turns,
				"by linked sets": turnsOfLinkedSets(recordedTraces(t, folder, false), recordedOptions),
			} {
				for _, difference := range differences(script, turns) {
					t.Errorf("%s: %s", order, difference)
				}
			}
		})
	}
}

// turnsOfLinkedSets groups as the server does, where a trace meets only those
// that its keys connect it to.
func turnsOfLinkedSets(traces []telemetry.Trace, options grouping.Options) []grouping.Turn {
	keys := map[pcommon.TraceID][]string{}
	for _, trace := range traces {
		keys[trace.ID] = grouping.Turns([]telemetry.Trace{trace}, options).Links[trace.ID]
	}
	var turns []grouping.Turn
	for len(traces) > 0 {
		set := []telemetry.Trace{traces[0]}
		traces = traces[1:]
		for i := 0; i < len(set); i++ {
			traces = slices.DeleteFunc(traces, func(other telemetry.Trace) bool {
				linked := slices.ContainsFunc(keys[other.ID], func(key string) bool { return slices.Contains(keys[set[i].ID], key) })
				if linked {
					set = append(set, other)
				}
				return linked
			})
		}
		turns = append(turns, grouping.Turns(set, options).Turns...)
	}
	slices.SortStableFunc(turns, func(a, b grouping.Turn) int { return a.StartedAt.Compare(b.StartedAt) })
	return turns
}

// byConversation writes turns as the script would, leaving out what it does not state.
func byConversation(script []scriptedConversation, turns []grouping.Turn) map[string][]scriptedTurn {
	got := map[string][]scriptedTurn{}
	for _, turn := range turns {
		found := scriptedTurn{
			Input:       strings.TrimSpace(turn.Input),
			Output:      strings.TrimSpace(turn.Output),
			Context:     turn.Context,
			Flags:       turn.Flags,
			Failed:      turn.Error != "",
			Tokens:      &[2]int64{turn.Usage.InputTokens, turn.Usage.OutputTokens},
			ToolResults: new(0),
		}
		for _, call := range turn.ToolCalls {
			if found.Tools = append(found.Tools, call.Name); call.Result != nil {
				*found.ToolResults++
			}
		}
		got[turn.ConversationID] = append(got[turn.ConversationID], found)
	}
	for _, want := range script {
		for i := range got[want.ID] {
			turn := &got[want.ID][i]
			if want.MayBeTruncated {
				turn.Flags = slices.DeleteFunc(slices.Clone(turn.Flags), func(flag conversation.Flag) bool { return flag == conversation.FlagTruncated })
			}
			if i >= len(want.Turns) || want.Turns[i].Tokens == nil {
				turn.Tokens = nil
			}
			if i >= len(want.Turns) || want.Turns[i].ToolResults == nil {
				turn.ToolResults = nil
			}
		}
	}
	return got
}

func differences(script []scriptedConversation, turns []grouping.Turn) (found []string) {
	got := byConversation(script, turns)
	for _, want := range script {
		if diff := cmp.Diff(want.Turns, got[want.ID], cmpopts.EquateEmpty()); diff != "" {
			found = append(found, fmt.Sprintf("%s (-want +got):\n%s", want.ID, diff))
		}
		delete(got, want.ID)
	}
	for id, turns := range got {
		found = append(found, fmt.Sprintf("stray conversation %q: %+v", id, turns))
	}
	return found
}

// recordedTraces receives a folder's requests. Log requests are never
// reversed, because arrival is the only order that their messages have.
func recordedTraces(t *testing.T, folder string, reversed bool) []telemetry.Trace {
	t.Helper()
	spanFiles, _ := filepath.Glob(filepath.Join(folder, "*.traces.*"))
	logFiles, _ := filepath.Glob(filepath.Join(folder, "*.logs.*"))
	files := slices.Concat(spanFiles, logFiles)
	if reversed {
		slices.Reverse(spanFiles)
		files = slices.Concat(logFiles, spanFiles)
	} else {
		slices.Sort(files)
	}

	var traces []telemetry.Trace
	trace := func(id pcommon.TraceID) *telemetry.Trace {
		i := slices.IndexFunc(traces, func(trace telemetry.Trace) bool { return trace.ID == id })
		if i < 0 {
			i, traces = len(traces), append(traces, telemetry.Trace{ID: id})
		}
		return &traces[i]
	}
	for i, file := range files {
		arrival := time.Unix(1_800_000_000+int64(i), 0)
		spans, logs := (&ptrace.ProtoUnmarshaler{}).UnmarshalTraces, (&plog.ProtoUnmarshaler{}).UnmarshalLogs
		if filepath.Ext(file) == ".json" {
			spans, logs = (&ptrace.JSONUnmarshaler{}).UnmarshalTraces, (&plog.JSONUnmarshaler{}).UnmarshalLogs
		}
		if slices.Contains(logFiles, file) {
			for record := range telemetry.Logs(decodeRecorded(t, file, logs), arrival) {
				if grouping.WantsLog(record) {
					owner := trace(record.TraceID())
					owner.Logs = append(owner.Logs, record)
				}
			}
			continue
		}
		for span := range telemetry.Spans(decodeRecorded(t, file, spans), arrival) {
			owner := trace(span.TraceID())
			owner.Spans = append(owner.Spans, span)
		}
	}
	return traces
}

func decodeRecorded[T any](t *testing.T, file string, decode func([]byte) (T, error)) T {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	value, err := decode(data)
	if err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return value
}
