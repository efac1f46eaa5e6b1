//go:build llama

package metrics

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

// TestLlama shows that a real server accepts our requests and that we can read
// its answers. It says nothing of how good they are.
func TestLlama(t *testing.T) {
	env := envOf(t, judge.Config{BaseURL: startLlama(t), Model: "local", ContextTokens: 8192, Concurrency: 1, Timeout: 10 * time.Minute})
	specs := []spec{
		{"type": "turn_relevancy", "scoring": "holistic", "name": "turn_relevancy_holistic"},
		{"type": "knowledge_retention", "scoring": "holistic", "name": "knowledge_retention_holistic"},
		{"type": "role_adherence", "scoring": "holistic", "name": "role_adherence_holistic"},
		{"type": "goal_completion", "scoring": "holistic", "scale": "binary", "name": "goal_completion_holistic"},
		// A tiny model may take every sentence for a pleasantry, which leaves nothing to score.
		{"type": "groundedness", "filter_trivial": false, "name": "groundedness_unfiltered"},
	}
	for _, e := range Catalogue() {
		if e.Mode == modeLLM {
			specs = append(specs, minimalSpec(t, e))
		}
	}
	for _, s := range specs {
		m := mustBuild(t, s, env)
		t.Run(m.Info().Name, func(t *testing.T) {
			r := onlyResult(t, m, fitted(m, shopChat()))
			if r.Status == conversation.StatusError || r.JudgeUsage.OutputTokens == 0 {
				t.Fatalf("%s, with usage %+v: %s", r.Status, r.JudgeUsage, r.Reason)
			}
			if r.Score != nil {
				t.Logf("score %.3f, weighting %v", *r.Score, r.Details["weighting"])
			}
			t.Logf("%s, %d tokens in and %d out: %.100q", r.Status, r.JudgeUsage.InputTokens, r.JudgeUsage.OutputTokens, r.Reason)
			if m.Info().Type == "answer_relevance" && r.Details["weighting"] != "log_probabilities" {
				t.Error("the server's log-probabilities were not used")
			}
		})
	}
}

// startLlama serves LLAMA_MODEL on loopback until the test ends, and returns the base URL.
func startLlama(t *testing.T) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
	free.Close()

	var log strings.Builder
	server := exec.CommandContext(t.Context(), os.Getenv("LLAMA_SERVER"), "--model", os.Getenv("LLAMA_MODEL"),
		"--host", "127.0.0.1", "--port", port, "--ctx-size", "8192", "--parallel", "1", "--threads", "1", "--offline")
	server.Stderr = &log
	if err := server.Start(); err != nil {
		t.Fatalf("start llama-server, as make test-judge does: %v", err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = server.Wait() // The test's end kills it.
	}()
	t.Cleanup(func() { <-exited })

	url := "http://127.0.0.1:" + port
	for {
		select {
		case <-exited:
			t.Fatalf("llama-server exited:\n%s", log.String())
		case <-time.After(100 * time.Millisecond):
		}
		if response, err := http.Get(url + "/health"); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return url + "/v1"
			}
		}
	}
}
