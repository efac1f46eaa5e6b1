package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func TestTheGatePassesTheSameBotAndFailsAWorseOne(t *testing.T) {
	s := apptest.Serve(t, apptest.Options{})
	for n := range 12 {
		chat := apptest.Chat(fmt.Sprint("c", n), 2)
		if n < 9 {
			chat[1] = chat[1].With("output.value", "I cannot help with that.")
		}
		s.Send(chat...)
	}
	s.Await(`SELECT count(*) FROM eval.conversations WHERE state = 'closed'`, "12")
	set := apptest.File(t, "set.jsonl", s.Run("transcripts", "--metric", "non_answer", "--failed", "--sort", "worst", "--limit", "8").Stdout)
	bin, baseline := t.TempDir(), filepath.Join(t.TempDir(), "baseline.jsonl")
	if err := os.Symlink(apptest.Binary(t), filepath.Join(bin, "collector-evaluator")); err != nil {
		t.Fatal(err)
	}
	gate := func(record string, flags ...string) (string, bool) {
		cmd := exec.Command("./gate.sh", append([]string{set, baseline}, flags...)...)
		cmd.Env = append(os.Environ(), "RECORD="+record, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
		out, err := cmd.CombinedOutput()
		return string(out), err == nil
	}
	if out, ok := gate("1"); !ok {
		t.Fatal(out)
	}
	if out, ok := gate(""); !ok || !strings.Contains(out, "0 results flipped in 8 conversations") {
		t.Errorf("the same bot:\n%s", out)
	}
	if out, ok := gate("", "-worse"); ok || !strings.Contains(out, "non_answer regressed: worse in 8 of 8") {
		t.Errorf("a worse bot:\n%s", out)
	}
}

func TestReplayAsksABotOverHTTP(t *testing.T) {
	const set = `{"conversation_id":"c","goal":"g","labels":{"good":0},"messages":[{"role":"user","content":"a"},{"role":"user","content":"b"},
		{"role":"assistant","content":"old","stored_turn":{}},{"role":"user","content":"c"}]}`
	bot := judgetest.Start(t, func(judgetest.Call) judgetest.Answer { return judgetest.Answer{Content: "new"} })
	var out strings.Builder
	err := replay(t.Context(), chatCompletions(bot.URL, "bot", ""), strings.NewReader(set), &out)
	const want = `{"conversation_id":"c","goal":"g","messages":[{"role":"user","content":"a"},{"role":"user","content":"b"},` +
		`{"role":"assistant","content":"new"},{"role":"user","content":"c"},{"role":"assistant","content":"new"}]}` + "\n"
	if err != nil || out.String() != want {
		t.Errorf("got %s, %v", &out, err)
	}
	down := judgetest.Start(t, func(judgetest.Call) judgetest.Answer { return judgetest.Error(http.StatusBadGateway, "down", "down") })
	if replay(t.Context(), chatCompletions(down.URL, "bot", ""), strings.NewReader(set), &out) == nil {
		t.Error("a bot that is down went unnoticed")
	}
}
