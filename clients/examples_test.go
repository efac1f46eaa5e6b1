//go:build examples

// Package clients_test runs the examples against the real server, once
// `make test-examples` has installed what they need.
package clients_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestExamples(t *testing.T) {
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	in := func(path string) string { return filepath.Join(root, path) }
	const tool, passage = "find_order", "Lost orders are refunded in full."
	for _, e := range []struct {
		id, folder    string
		command       []string
		closedBy      string
		tool, passage string
	}{
		{"example-go", root, []string{"go", "run", "./examples/recording-go"}, "end", tool, passage},
		{"example-python", root, []string{in("clients/python/.venv/bin/python"), "examples/recording-python/chat.py"}, "end", tool, passage},
		{"example-typescript", in("examples/recording-typescript"), []string{"npm", "start"}, "end", tool, passage},
		// TruLens leaves a database in its working directory.
		{"example-trulens", t.TempDir(), []string{in("examples/trulens/.venv/bin/python"), in("examples/trulens/chat.py")}, "idle", "", passage},
		{"example-vercel-ai", in("examples/vercel-ai"), []string{"npm", "start"}, "idle", tool, ""},
	} {
		t.Run(e.id, func(t *testing.T) {
			var options apptest.Options
			if e.closedBy == "idle" {
				options.Args = []string{"--idle=1s"}
			}
			server := apptest.Serve(t, options)
			cmd := exec.CommandContext(t.Context(), e.command[0], e.command[1:]...)
			cmd.Dir = e.folder
			cmd.Env = append(slices.DeleteFunc(os.Environ(), regexp.MustCompile("^(OTEL|EVALUATOR)_").MatchString),
				"OTEL_EXPORTER_OTLP_ENDPOINT=http://"+server.HTTP, "EVALUATOR_URL=http://"+server.Web)
			out := apptest.Finish(t, cmd)
			if out.Status != 0 {
				t.Fatalf("%+v", out)
			}
			t.Log("\n" + out.Stdout)
			if e.closedBy == "end" && (strings.Count(out.Stdout, " non_answer ") != 2 || !regexp.MustCompile(`conversation +coherence +\d\.\d\d`).MatchString(out.Stdout)) {
				t.Error("the example did not print its scores")
			}

			server.Await(`SELECT conversation_id, state, closed_by, turn_count FROM eval.conversations`, e.id+"|closed|"+e.closedBy+"|2")
			server.Await(`SELECT input, output, tool_calls->0->>'name', context->>0, flags::text FROM eval.turns ORDER BY position`,
				"Where is my order 4711?|Your order 4711 was lost on its way.|"+e.tool+"||{}",
				"Then I want a refund for the order.|I have refunded your order in full.||"+e.passage+"|{}")
			server.Await(`
				SELECT s.metric, s.status, string_agg(t.position::text, ',' ORDER BY l.position)
				FROM eval.scores s JOIN eval.score_links l ON l.score_id = s.id
				JOIN eval.turns t ON (t.trace_id, t.span_id) = (l.trace_id, l.span_id)
				WHERE s.metric IN ('coherence', 'non_answer') GROUP BY s.id, 1, 2 ORDER BY 1, 3`,
				"coherence|ok|1,2", "non_answer|ok|1", "non_answer|ok|2")
		})
	}
}
