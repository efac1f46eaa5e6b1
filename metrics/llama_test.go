//go:build llama

package metrics

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

// TestRealJudge shows that a real server accepts our requests and that we can read
// its answers. It says nothing of how good they are. The server is the one at
// JUDGE_URL, or else a llama.cpp of its own.
func TestRealJudge(t *testing.T) {
	config := judge.Config{BaseURL: os.Getenv("JUDGE_URL"), APIKey: os.Getenv("JUDGE_KEY"), Model: os.Getenv("JUDGE_MODEL"), Concurrency: 1, Timeout: 20 * time.Minute}
	hosted := config.BaseURL != ""
	if !hosted {
		config.BaseURL, config.Model, config.ContextTokens = startLlama(t), "local", 8192
	}
	specs := []spec{
		{"type": "turn_relevancy", "scoring": "holistic", "name": "turn_relevancy_holistic"},
		{"type": "knowledge_retention", "scoring": "holistic", "name": "knowledge_retention_holistic"},
		{"type": "role_adherence", "scoring": "holistic", "name": "role_adherence_holistic"},
		{"type": "goal_completion", "scoring": "holistic", "scale": "binary", "name": "goal_completion_holistic"},
		// A tiny model may take every sentence for a pleasantry, which leaves nothing to score.
		{"type": "groundedness", "filter_trivial": false, "name": "groundedness_unfiltered"},
		{"type": "classify", "scope": "turn", "choices": []any{"order", "other"}, "name": "classify_turn"},
	}
	for _, e := range Catalogue() {
		if e.Mode == modeLLM {
			specs = append(specs, minimalSpec(t, e))
		}
	}
	for _, config.Bundle = range []bool{false, true} {
		t.Run(fmt.Sprint("bundle=", config.Bundle), func(t *testing.T) {
			suite, shared := buildAll(t, envOf(t, config), specs...), 0
			for _, scope := range []conversation.Scope{conversation.ScopeTurn, conversation.ScopeConversation} {
				// Six is the size of a usual suite.
				for some := range slices.Chunk(where(suite, func(m Metric) bool { return m.Info().Scope == scope }), 6) {
					for _, r := range bundled(t, some, fitted(some[0], shopChat())) {
						asked, _ := r.Details["judge_parameters"].(map[string]any)
						if asked["bundle"] != nil {
							shared++
						}
						t.Logf("%s: %s, %d tokens in and %d out, with %v: %.100q", r.Name, classified(r), r.JudgeUsage.InputTokens, r.JudgeUsage.OutputTokens, asked, r.Reason)
						if r.Status == conversation.StatusError || r.JudgeUsage.OutputTokens == 0 {
							t.Errorf("%s: %s", r.Name, r.Reason)
						}
						// Many hosted models give none.
						if !hosted && r.Name == "answer_relevance" && r.Details["weighting"] != "log_probabilities" {
							t.Error("the server's log-probabilities were not used")
						}
					}
				}
			}
			if t.Logf("%d of %d metrics were answered in a shared call", shared, len(suite)); config.Bundle != (shared > len(suite)/2) {
				t.Error("that does not fit the setting")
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
