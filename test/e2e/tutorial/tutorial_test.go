package tutorial

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func TestWithAJudge(t *testing.T) {
	page := tutorial(t)
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		answer := judgetest.Agreeable(call)
		if gjson.GetBytes(call.Schema, "properties.category").Exists() && strings.Contains(call.Prompt, "useless") {
			answer.Content = strings.Replace(answer.Content, `"resolved"`, `"unresolved"`, 1)
		}
		return answer
	})
	r := newReader(t)
	r.env = append(r.env, "OPENAI_API_KEY=tutorial-key")
	r.follow(replace(t, page, "https://api.openai.com/v1", judge.URL))

	expectOutcomes(r, page)
	r.db.Await(`SELECT status, count(*) FROM eval.scores WHERE metric = 'resolution' GROUP BY 1`, "ok|401")
	if got := judge.Calls()[0].Header.Get("Authorization"); got != "Bearer tutorial-key" {
		t.Errorf("the judge was sent %q", got)
	}
}

func TestWithoutAKey(t *testing.T) {
	page := tutorial(t)
	page = replace(t, page, regexp.MustCompile(`(?s)## 4\. Add a judge.*?\n## `).FindString(page), "## ")
	r := newReader(t)
	r.follow(page)
	expectOutcomes(r, page)
}

func TestPythonIsClean(t *testing.T) {
	page, r := tutorial(t), newReader(t)
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		if block[1] == "python" {
			r.save(block[2])
		}
	}
	config := apptest.Path("clients/python/pyproject.toml")
	for _, args := range [][]string{
		{"ruff", "check", "--config", config, "."},
		{"ruff", "format", "--check", "--config", config, "."},
		{"mypy", "--strict", "."},
	} {
		cmd := exec.Command(filepath.Join(os.Getenv("PYTHON_TOOLS"), args[0]), args[1:]...)
		cmd.Dir = r.folder
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", args, err, output)
		}
	}
}

// tutorial returns the page, with a free port for its webhook.
func tutorial(t *testing.T) string {
	if os.Getenv("PYTHON_TOOLS") == "" {
		t.Skip("needs Python: run make test-tutorial")
	}
	t.Parallel()
	_, port, _ := strings.Cut(apptest.UnusedAddress(t), ":")
	return replace(t, read(t, apptest.Path("docs/tutorial.md")), "9000", port)
}

func replace(t *testing.T, page, old, with string) string {
	if old == "" || !strings.Contains(page, old) {
		t.Fatalf("the tutorial no longer has %q", old)
	}
	return strings.ReplaceAll(page, old, with)
}

// expectOutcomes checks what the page says in prose. Its blocks of output have been checked on the way.
func expectOutcomes(r *reader, page string) {
	r.db.Await(`SELECT app_version, count(*), count(*) FILTER (WHERE NOT passed) FROM eval.scores
		WHERE metric = 'solved_estimate' AND conversation_id <> 'first' GROUP BY 1 ORDER BY 1`, "1.0|200|50", "2.0|200|150")
	r.db.Expect(`SELECT count(*) FROM eval.labels WHERE is_matched`, "200")

	shows := map[string]string{
		"":                     "is worse in shop-bot",
		"/conversations":       "v2.0-199",
		"/conversations/first": "Get me a human!",
		"/review":              "solved",
		"/alerts":              "rose from",
	}
	for _, link := range regexp.MustCompile(`<http://127\.0\.0\.1:4380(.*?)>`).FindAllStringSubmatch(page, -1) {
		apptest.Eventually(r.t, func() error {
			response, err := http.Get(r.web + link[1])
			must(r.t, err)
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			if want := shows[link[1]]; response.StatusCode != http.StatusOK || !strings.Contains(string(body), want) {
				return fmt.Errorf("%s has status %d, and should show %q", link[0], response.StatusCode, want)
			}
			return err
		})
	}
}
