package metrics

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func readDoc(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// tryDocumented builds an entry and, unless it names a scorer of the reader's own, runs it.
func tryDocumented(t *testing.T, s spec) {
	t.Helper()
	env, _ := fakeJudge(t, judgetest.Agreeable)
	m := mustBuild(t, s, env)
	if s["type"] == "http" {
		return
	}
	if results, err := Evaluate(t.Context(), m, fitted(m, shopChat())); err != nil || results[0].Status != conversation.StatusOK {
		t.Errorf("%v: %s, %v", s, results[0].Reason, err)
	}
}

func TestEveryUpstreamRowWorks(t *testing.T) {
	page := readDoc(t, "guides/upstream.md")
	rows := regexp.MustCompile("(?m)^\\| `.* \\| `(\\{.*\\})` \\|").FindAllStringSubmatch(page, -1)
	if want := strings.Count(page, "\n| `"); len(rows) != want || want == 0 {
		t.Fatalf("%d of %d rows have an entry", len(rows), want)
	}
	for _, row := range rows {
		var s spec
		if err := yaml.Unmarshal([]byte(row[1]), &s); err != nil {
			t.Fatalf("%s: %v", row[0], err)
		}
		tryDocumented(t, s)
	}
}

func TestTheReferenceIsCompleteAndItsExamplesWork(t *testing.T) {
	page := readDoc(t, "reference/metrics.md")
	for _, e := range Catalogue() {
		if e.Mode == modeHeuristic || e.Type == "mentions" { // Another page has the one, and an example registers the other.
			continue
		}
		for _, name := range append(each(e.Parameters, func(p Parameter) string { return p.Name }), e.Type) {
			if !strings.Contains(page, "`"+name) && !strings.Contains(page, " "+name+": ") {
				t.Errorf("%s of %s is not documented", name, e.Type)
			}
		}
	}
	for _, block := range strings.Split(page, "```yaml")[1:] {
		text, _, _ := strings.Cut(block, "```")
		var config struct{ Metrics []spec }
		if err := yaml.Unmarshal([]byte(text), &config); err != nil || len(config.Metrics) == 0 {
			t.Fatalf("%s: %v", text, err)
		}
		for _, s := range config.Metrics {
			tryDocumented(t, s)
		}
	}
}
