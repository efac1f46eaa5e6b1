package metrics

import (
	"math"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

type spec = map[string]any

// chat makes a batch from lines such as "user: hello".
func chat(lines ...string) conversation.Batch {
	var messages []conversation.Message
	for _, line := range lines {
		role, text, _ := strings.Cut(line, ": ")
		messages = append(messages, conversation.Message{Role: conversation.Role(role), Text: text})
	}
	return conversation.Batch{Turns: Turns(messages)}
}

func mustBuild(t testing.TB, s spec, env Env) Metric {
	t.Helper()
	m, err := New(s, env)
	if err != nil {
		t.Fatalf("New(%v): %v", s, err)
	}
	return m
}

func onlyResult(t testing.TB, m Metric, b conversation.Batch) conversation.Result {
	t.Helper()
	results, err := Evaluate(t.Context(), m, b)
	if err != nil || len(results) != 1 {
		t.Fatalf("Evaluate = %+v, %v; want one result", results, err)
	}
	return results[0]
}

func wantScore(t testing.TB, r conversation.Result, want float64) {
	t.Helper()
	if r.Status != conversation.StatusOK {
		t.Fatalf("status %s (%s), want a score of %v", r.Status, r.Reason, want)
	}
	if math.Abs(*r.Score-want) > 1e-9 {
		t.Errorf("score %v (%s), want %v", *r.Score, r.Reason, want)
	}
}

func wantNoScore(t testing.TB, r conversation.Result, status conversation.Status, because string) {
	t.Helper()
	if r.Status != status || !strings.Contains(r.Reason, because) || r.Score != nil || r.Passed != nil {
		t.Errorf("got %s (%s) with score %v, want %s (%s) without one", r.Status, r.Reason, r.Score, status, because)
	}
}

func fakeJudge(t testing.TB, answer func(judgetest.Call) judgetest.Answer) (Env, *judgetest.Server) {
	t.Helper()
	server := judgetest.Start(t, answer)
	return envOf(t, judge.Config{BaseURL: server.URL, Model: "fake"}), server
}

func envOf(t testing.TB, config judge.Config) Env {
	t.Helper()
	client, err := judge.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return Env{Judges: map[string]*judge.Client{"default": client}}
}

// replying gives each answer in turn, and then the last again.
func replying(contents ...string) func(judgetest.Call) judgetest.Answer {
	return func(call judgetest.Call) judgetest.Answer {
		return judgetest.Answer{Content: contents[min(call.N, len(contents))-1]}
	}
}

func failing(status int, code string) func(judgetest.Call) judgetest.Answer {
	return func(judgetest.Call) judgetest.Answer { return judgetest.Error(status, code, code) }
}

func lastCall(server *judgetest.Server) judgetest.Call {
	calls := server.Calls()
	return calls[len(calls)-1]
}

// tokensSent counts four characters as a token.
func tokensSent(calls []judgetest.Call) (prompt, schema int) {
	for _, call := range calls {
		prompt += len(call.System) + len(call.Prompt)
		schema += len(call.Schema)
	}
	return prompt / 4, schema / 4
}
