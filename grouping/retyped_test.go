package grouping_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// awkwardMessages are typed by people, and look like a program's.
var awkwardMessages = []string{
	"Give this a title: Rain fell all week.",
	"Give this chat a title",
	"Rewrite my question as a standalone question: and those?",
	"Summarize this conversation in five words",
	"Context:\nI camp a lot.\n\nQuestion: Which tent?",
	"Kontext:\nIch zelte viel.\n\nFrage: Welches Zelt?",
	"<context>rain</context>\n<question>Which tent?</question>",
	"For context: I camp a lot. Which tent?",
	"It says E42. Fix the errors and try again.",
	"User: Any tents?\nAssistant: No.",
	`{"question": "Which tent?"}`,
	`{"args": ["a"], "kwargs": {}}`,
	`{"role": "user", "content": "hi"}`,
	`{"messages": [{"role": "user", "content": "hi"}]}`,
	`[{"name": "tent", "text": "Dry."}]`,
	`{"order": 12`,
	"{}", "[]", "42", "null", "None", "true", "<b>", `"Ridge"`,
}

// TestRetypedRecordings has the user of every recording type something else.
func TestRetypedRecordings(t *testing.T) {
	folders, _ := filepath.Glob("testdata/recordings/*-*")
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			before := grouping.Turns(recordedTraces(t, folder, false), spanOptions).Turns
			for _, typed := range awkwardMessages {
				// One message opens a conversation, and the others come later in theirs.
				originals := []string{"Do you rent snowshoes?", "Does it come with a cover?", "Check both again for tomorrow, please."}
				traces := recordedTraces(t, folder, false)
				retypeTraces(traces, originals, typed)
				after := grouping.Turns(traces, spanOptions).Turns
				if len(after) != len(before) {
					t.Errorf("%q: got %d turns, want %d", typed, len(after), len(before))
					continue
				}
				for i, want := range before {
					if slices.Contains(originals, want.Input) {
						want.Input = typed
					}
					if got := after[i]; got.Input != want.Input || got.Output != want.Output {
						t.Errorf("got %q > %q %v, want %q > %q", got.Input, got.Output, got.Flags, want.Input, want.Output)
					}
				}
			}
		})
	}
}

func retypeTraces(traces []telemetry.Trace, originals []string, typed string) {
	var visit func(pcommon.Value)
	visitAll := func(attributes pcommon.Map) {
		for _, value := range attributes.All() {
			visit(value)
		}
	}
	visit = func(value pcommon.Value) {
		switch value.Type() {
		case pcommon.ValueTypeStr:
			for _, original := range originals {
				value.SetStr(retype(value.Str(), original, typed))
			}
		case pcommon.ValueTypeMap:
			visitAll(value.Map())
		case pcommon.ValueTypeSlice:
			for _, item := range value.Slice().All() {
				visit(item)
			}
		default:
		}
	}
	for _, trace := range traces {
		for _, span := range trace.Spans {
			visitAll(span.Attributes())
			for _, event := range span.Events().All() {
				visitAll(event.Attributes())
			}
		}
		for _, log := range trace.Logs {
			visitAll(log.Attributes())
			visit(log.Body())
		}
	}
}

// retype replaces original in text, escaped as deeply as it is quoted there.
func retype(text, original, typed string) string {
	if !strings.Contains(text, original) {
		return text
	}
	escape := func(s string) string { quoted, _ := json.Marshal(s); return string(quoted[1 : len(quoted)-1]) }
	text = strings.ReplaceAll(text, fmt.Sprintf(`\"%s\"`, original), fmt.Sprintf(`\"%s\"`, escape(escape(typed))))
	if strings.ContainsAny(text[:1], `{["`) {
		typed = escape(typed)
	}
	return strings.ReplaceAll(text, original, typed)
}
