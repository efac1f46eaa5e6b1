package files

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

const (
	helpedTranscript = `{"conversation_id":"helped","goal":"Find the parcel","messages":[` +
		`{"role":"user","content":"Where is my parcel?"},{"role":"assistant","content":"","tool_calls":[{"name":"track"}]},` +
		`{"role":"assistant","content":"Your parcel is at the depot."}]}`
	refusedTranscript = `{"conversation_id":"refused","messages":[` +
		`{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello."},` +
		`{"role":"user","content":"Cancel my plan."},{"role":"assistant","content":"Sorry, I can't help with that."}]}`
	bothTranscripts = helpedTranscript + "\n" + refusedTranscript + "\n"

	countingMetrics = "metrics: [{type: non_answer}, {type: turn_count}]"
)

type scoredRow struct {
	ConversationID string `json:"conversation_id"`
	Metric, Status string
	Turn           int
	Score          *float64
	Reason         string
	Details        struct {
		ErrorKind string `json:"error_kind"`
		Source    struct{ Links []conversation.SpanRef }
	}
}

// scoreInput runs score on standard input. args are further files, or flags.
func scoreInput(t *testing.T, config, input string, args ...string) apptest.Output {
	t.Helper()
	cmd := apptest.Command(t, append([]string{"score", "--format=json", "--config", apptest.File(t, "config.yaml", config), "-"}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	return apptest.Finish(t, cmd)
}

// expectScored checks the exit status, and each row as "id metric turn score", with the status for a missing score.
func expectScored(t *testing.T, out apptest.Output, status int, want ...string) {
	t.Helper()
	var got []string
	for _, r := range apptest.JSONRows[scoredRow](t, out) {
		var outcome any = r.Status
		if r.Score != nil {
			outcome = *r.Score
		}
		got = append(got, fmt.Sprintf("%s %s %d %v", r.ConversationID, r.Metric, r.Turn, outcome))
	}
	if out.Status != status || !slices.Equal(got, want) {
		t.Errorf("got status %d and %q\nwant status %d and %q\n%s", out.Status, got, status, want, out.Stderr)
	}
}

func expectSaid(t *testing.T, out apptest.Output, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(out.Stderr, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, out.Stderr)
		}
	}
}

func TestScorePrintsTheDocumentedColumns(t *testing.T) {
	t.Parallel()
	out := scoreInput(t, countingMetrics, helpedTranscript)
	const want = `{"conversation_id":"helped","metric":"non_answer","scope":"turn","turn":1,"status":"ok","score":0,"passed":true,"reason":"The reply is an answer.","details":null,"category":null}
{"conversation_id":"helped","metric":"turn_count","scope":"conversation","turn":null,"status":"ok","score":1,"passed":null,"reason":"1 of 1 turns were answered.","details":null,"category":null}
`
	if out.Status != 0 || out.Stdout != want || strings.ContainsAny(out.Stderr, "\r\x1b") {
		t.Errorf("got %+v", out)
	}
}

func TestScoreNeedsNoConfig(t *testing.T) {
	t.Parallel()
	out := apptest.Run(t, "score", apptest.File(t, "chats.jsonl", bothTranscripts))
	if out.Status != 0 || !strings.Contains(out.Stdout, "The reply is a refusal") {
		t.Errorf("got %+v", out)
	}
	expectSaid(t, out, "2 conversations", "goal_completion", "skipped")
}

func TestScoreReadsFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const config = "metrics: [{type: non_answer}, {type: coherence, mode: heuristic}, {type: expression, expr: len(transcript)}]"
	clean := scoreInput(t, config, bothTranscripts)
	if clean.Status != 0 || len(apptest.JSONRows[scoredRow](t, clean)) != 7 {
		t.Fatalf("got %+v", clean)
	}
	changed := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(bothTranscripts) }
	for name, text := range map[string]string{
		"other case":    changed(`"user"`, `"USER"`, `"assistant"`, `"Assistant"`),
		"human and ai":  changed(`"user"`, `"human"`, `"assistant"`, `"ai"`),
		"null content":  changed(`"content":""`, `"content":null`),
		"content parts": changed(`"Cancel my plan."`, `[{"type":"text","text":"Cancel my plan."}]`),
		"windows":       "\uFEFF" + changed("\n", "\r\n\r\n"),
		"array":         "[\n  " + helpedTranscript + ",\n  " + refusedTranscript + "\n]",
	} {
		if out := scoreInput(t, config, text); out != clean {
			t.Errorf("%s: got %+v\nwant %+v", name, out, clean)
		}
	}
}

func TestScoreNamesWhatIsBrokenAndScoresTheRest(t *testing.T) {
	t.Parallel()
	file := apptest.File(t, "chats.jsonl", helpedTranscript+"\n\n"+helpedTranscript[:70]+"\n"+`{"messages":[]}`+"\n"+refusedTranscript)
	empty := apptest.File(t, "empty.json", "")
	out := scoreInput(t, "metrics: [{type: turn_count}]", `{"messages":[{"role":"narrator","content":"x"}]}`, file+".gone", empty, file)
	expectScored(t, out, 1, "helped turn_count 0 1", file+":4 turn_count 0 skipped", "refused turn_count 0 2")
	expectSaid(t, out, "standard input:1: message 1", file+".gone", empty+" is empty", file+":3: invalid JSON", "4 parts of the input")
}

func TestScoreExitStatus(t *testing.T) {
	t.Parallel()
	// One of three turns is a refusal, and one of two conversations has two turns.
	const config = "metrics: [{type: non_answer}, {type: turn_count, threshold: 2}, {type: expression, name: none, expr: nil}]"
	for _, c := range []struct {
		arg    string
		status int
		said   string
	}{
		{"--format=csv", 0, "2 conversations"},
		{"--fail-under=0.5", 0, "nothing to compare for none"},
		{"--fail-under=0.6", 1, "turn_count: the pass rate is 0.5, under 0.6"},
		{"--fail-under=0.6,turn_count=0.5", 0, ""},
		{"--fail-under=non_answer=0.7", 1, "1 minus the mean is 0.6667, under 0.7"},
		{"--fail-under=none=0", 1, "none gave nothing to compare"},
		{"--fail-under=other=0.5", 1, `no configured metric is named "other"`},
		{"--fail-under=80", 1, "not a number from 0 to 1"},
		{"--fail-under=NaN", 1, "not a number from 0 to 1"},
		{"--format=xml", 2, "--format"},
	} {
		if out := scoreInput(t, config, bothTranscripts, c.arg); out.Status != c.status || !strings.Contains(out.Stderr, c.said) {
			t.Errorf("%s: status %d, with:\n%s", c.arg, out.Status, out.Stderr)
		}
	}
}

func TestScoreGatesEachNamedResult(t *testing.T) {
	t.Parallel()
	const config = `metrics: [{type: expression, name: style, expr: "{short: true, long: false}"}]`
	expectScored(t, scoreInput(t, config, helpedTranscript, "--fail-under=style.short=1"), 0, "helped style.long 0 0", "helped style.short 0 1")
	expectSaid(t, scoreInput(t, config, helpedTranscript, "--fail-under=style=1"), "style.long: the pass rate is 0")
}

func TestScoreKeepsTextFromBecomingAFormula(t *testing.T) {
	t.Parallel()
	const config = `metrics: [{type: expression, scope: turn, expr: "{score: -1, reason: output}"}]`
	out := scoreInput(t, config, `{"conversation_id":"=1+1","messages":[{"role":"ai","content":"@SUM(A1),\n\"x\""}]}`, "--format=csv")
	rows, err := csv.NewReader(strings.NewReader(out.Stdout)).ReadAll()
	want := []string{"'=1+1", "expression", "turn", "1", "ok", "-1", "", "'@SUM(A1),\n\"x\"", "", ""}
	if err != nil || len(rows) != 2 || !slices.Equal(rows[1], want) {
		t.Errorf("got %q, %v", rows, err)
	}
}

func TestScoreRebuildsConversationsFromOTLP(t *testing.T) {
	t.Parallel()
	line := func(spans ...apptest.Span) string {
		data, err := new(ptrace.JSONMarshaler).MarshalTraces(apptest.Traces(spans...))
		if err != nil {
			t.Fatal(err)
		}
		return string(data) + "\n"
	}
	first, second := apptest.Turn("a", 1), apptest.Turn("a", 2)
	// Out of order, across two inputs, and with a span sent twice.
	later := apptest.File(t, "traces.json", line(first, second)+line(apptest.Turn("b", 3), apptest.End("b", 3).With("conversation_end", "error")))
	out := scoreInput(t, countingMetrics, line(second, apptest.Turn("", 4)), later)
	expectScored(t, out, 0,
		"a non_answer 1 0", "a non_answer 2 0", "a turn_count 0 2",
		"b non_answer 1 0", "b turn_count 0 skipped",
		" non_answer 0 0")
	links := apptest.JSONRows[scoredRow](t, out)[2].Details.Source.Links
	if len(links) != 2 || links[0].SpanID != first.SpanID().String() || links[1].SpanID != second.SpanID().String() {
		t.Errorf("links %v", links)
	}

	out = scoreInput(t, countingMetrics, line(apptest.Span{Trace: "health", Name: "GET /healthz"}))
	expectScored(t, out, 1)
	expectSaid(t, out, "no trace holds a turn")
}

func TestScoreWaitsOutAJudgeOutage(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if call.N <= 2 {
			return judgetest.Error(http.StatusServiceUnavailable, "overloaded", "overloaded")
		}
		return judgetest.Agreeable(call)
	})
	out := scoreInput(t, judge.Config("metrics: [{type: coherence}]"), bothTranscripts)
	expectScored(t, out, 0, "helped coherence 0 1", "refused coherence 0 1")
	expectSaid(t, out, "Waiting to try again", "HTTP 503", "Judges read", "at a cost of")
}

func TestScoreNeverPassesOnAJudgesFailure(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]judgetest.Answer{
		"gave up at attempt": judgetest.Error(http.StatusServiceUnavailable, "overloaded", "overloaded"),
		"content filter":     judgetest.Error(http.StatusBadRequest, "content_filter", "no"),
		"malformed":          {Content: "I would say 1."},
	} {
		judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
			if strings.Contains(call.Prompt, "parcel") {
				return answer
			}
			return judgetest.Agreeable(call)
		})
		out := scoreInput(t, judge.Config("retry_for: 1s\nmetrics: [{type: coherence}]"), bothTranscripts, "--fail-under=0.5")
		expectScored(t, out, 1, "helped coherence 0 error", "refused coherence 0 1")
		expectSaid(t, out, "1 evaluation ended in an error")
		if !strings.Contains(out.Stdout, name) {
			t.Errorf("%q is not in %s", name, out.Stdout)
		}
	}
}

func TestScoreAnswersAPipeAsItGoesAndStopsOnInterrupt(t *testing.T) {
	t.Parallel()
	cmd := apptest.Command(t, "score", "-", "--format=json")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(in, helpedTranscript)
	if row, err := bufio.NewReader(out).ReadString('\n'); !strings.Contains(row, `"helped"`) {
		t.Fatalf("got %q, %v", row, err)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, out)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("%v: %s", err, stderr.String())
	}
}

func TestScoreShowsProgressOnATerminal(t *testing.T) {
	t.Parallel()
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	defer screen.Close()
	cmd := apptest.Command(t, "score", "--format=json", apptest.File(t, "chats.jsonl", bothTranscripts))
	var stdout strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, terminal
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	terminal.Close()
	shown, _ := io.ReadAll(screen) // Linux ends a closed terminal with an error.
	if err := cmd.Wait(); err != nil || !strings.Contains(string(shown), "\rScoring: 0 conversations done") || strings.Contains(stdout.String(), "Scoring") {
		t.Errorf("%v: the terminal showed %q", err, shown)
	}
}

func TestScoreTakesTheDocumentedTranscript(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(apptest.Path("docs/guides/score.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "```json")
	transcript, _, _ := strings.Cut(rest, "```")
	const config = `metrics: [{type: expression, scope: turn, expr: 'tool_calls[0].result == "at the depot" && len(context) == 1'}]`
	expectScored(t, scoreInput(t, config, transcript), 0, "parcel expression 1 1")
}
