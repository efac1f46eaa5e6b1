package input

import (
	"slices"
	"strings"
	"testing"
)

const (
	shareGPT   = `{"id":12.0,"system":"You sell jam.","tools":"[{\"name\":\"stock\",\"parameters\":{}}]","conversations":[{"role":"user","content":"Plum?"}]}`
	storedChat = `{"conversation_id":"s","batches":[{"state":"closed","flags":[],"turns":[{"revision":1.0,"started_at":"2026-01-31 09:00","input":"Hi","output":"Hello","tool_calls":[{"name":"f","arguments":{"a": 1},"result":null}]}]}]}`
)

func TestShareGPTFields(t *testing.T) {
	const want = `{"conversation_id":12,"tools":[{"name":"stock","parameters":{}}],"messages":[{"role":"system","content":"You sell jam."},{"role":"user","content":"Plum?"}]}`
	for name, text := range map[string]string{
		"tools as text":    shareGPT,
		"tools as a list":  strings.NewReplacer(`"[`, `[`, `]"`, `]`, `\"`, `"`).Replace(shareGPT),
		"a system message": strings.NewReplacer("You sell jam.", "Unused", `[{"role"`, `[{"role":"system","content":"You sell jam."},{"role"`).Replace(shareGPT),
	} {
		if got, want := marshal(transcripts(t, text)), marshal(transcripts(t, want)); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
}

func TestShareGPTMessages(t *testing.T) {
	got := transcripts(t, pretty(`[{"id":1,"length":3,"tools":"","conversations":[{"from":"system","value":"You sell jam."},{"from":"human","value":"Plum?"},{"from":"gpt","value":"Yes."}]}]`))
	want := transcripts(t, `{"conversation_id":1,"messages":[{"role":"system","content":"You sell jam."},{"role":"user","content":"Plum?"},{"role":"assistant","content":"Yes."}]}`)
	if marshal(got) != marshal(want) {
		t.Errorf("got  %s\nwant %s", marshal(got), marshal(want))
	}
}

func TestAStoredCallDoesNotKeepTheFilesLayout(t *testing.T) {
	call := transcripts(t, pretty(storedChat))[0].Batch().Turns[0].ToolCalls[0]
	if string(call.Arguments) != `{"a":1}` {
		t.Errorf("got %s", call.Arguments)
	}
}

func TestFaultsOfContainers(t *testing.T) {
	afterOne := func(batch string) string { return strings.TrimSuffix(storedChat, "]}") + "," + batch + "]}" }
	for text, want := range map[string][]string{
		`{"conversations":[],"tools":"search"}`:                  {"f:1: tools must be"},
		`{"conversations":[],"system":{}}`:                       {"f:1: system must be"},
		`{"conversations":[{"batch_id":"b"}]}`:                   {"f:1: this is a list of conversations"},
		`{"conversations":[` + "\n" + shareGPT:                   {"f:1: invalid JSON", "f:2: chat 12"},
		afterOne(`{"turns":[{"input":"","flags":["expired"]}]}`): {"f:1: chat s", "f:1: batch 2: the text of turn 1 had expired"},
		afterOne(`{"turns":[{"input":7}]}`):                      {"f:1: chat s", "f:1: batch 2: input cannot be a JSON number"},
		afterOne(`{"turns":[{"question":"Hi"}]}`):                {"f:1: chat s", `f:1: batch 2: a turn has no "input"`},
		afterOne(`{}`):                       {"f:1: chat s", `f:1: batch 2: it has no "turns"`},
		"Nr;Wer;Was\n1;a;b\n1;c;d\n" + chatB: {"f:1: expected a JSON object, or a CSV header with columns such as conversation_id, role and text; found 3 lines", "f:4: chat 7"},
	} {
		if got := outline(strings.NewReader(text)); !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Errorf("%.80q\ngot  %q\nwant %q", text, got, want)
		}
	}
}
