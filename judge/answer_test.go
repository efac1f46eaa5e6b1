package judge

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzFindObject(f *testing.F) {
	for _, seed := range []string{`{"score":1}`, `<think>{"score":0}</think>{"score":1}`, `{"a":"</think>`, "```{}```"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if answer, err := findObject(text, expected{}); err == nil && (!json.Valid([]byte(answer)) || !strings.Contains(text, answer)) {
			t.Errorf("found %q", answer)
		}
		quoting, _ := json.Marshal(map[string]string{"why": text})
		want := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(quoting))
		if got, err := findObject(want, expected{required: []string{"why"}}); json.Valid([]byte(want)) && got != want {
			t.Errorf("a valid answer became %q: %v", got, err)
		}
	})
}
