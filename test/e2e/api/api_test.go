package api

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// allPages follows next_cursor, and returns the values at path on every page.
func allPages(t *testing.T, s *apptest.Server, query, path string) (values []string) {
	t.Helper()
	for cursor := ""; ; {
		page := s.GetAPI(query + "&cursor=" + cursor)
		for _, value := range gjson.Get(page.Body, path).Array() {
			values = append(values, value.String())
		}
		if cursor = gjson.Get(page.Body, "next_cursor").Str; cursor == "" {
			return values
		}
	}
}

func relevanceBy(judge *judgetest.Server) string {
	return fmt.Sprintf("judges: {default: {base_url: %q, model: m, prices: {input: 1, output: 2}}}\n"+
		"metrics: [{type: turn_count}, {type: answer_relevance}]\n", judge.URL)
}

func TestAPIReadsAConversationByAnyID(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	for _, id := range []string{"plain", "a/b/../c/scores", "/x/", "50% off?#", " é 会話 ", "%2F", "a+b", strings.Repeat("long", 200), "..", "/"} {
		chat := apptest.Chat(id, 2)
		s.Send(chat...)
		path, query := "/conversations/"+url.PathEscape(id), "?limit=9"
		if id == ".." || id == "/" {
			path, query = "/conversations/-", "?conversation_id="+url.QueryEscape(id)
		}
		s.GetAPI(path+"/scores"+query+"&wait=80s").Has("complete", "true").Has("pending", "[]").
			Has("scores.#.[metric,turn]", `[["non_answer",1],["turn_count",null],["non_answer",2]]`)
		s.GetAPI(path+query).Has("batches.#.state", `["closed"]`).Has("batches.0.scores.#.score", "[2]").
			Has("batches.0.turns.#.[input,scores.0.metric]", `[["Question 1?","non_answer"],["Question 2?","non_answer"]]`).
			Has("batches.0.scores.0.links.#.span_id", fmt.Sprintf(`["%s","%s"]`, chat[0].SpanID(), chat[1].SpanID()))
	}
}

func TestAPIFiltersAndPages(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	s.Send(slices.Concat(apptest.Chat("a", 1), apptest.Chat("b", 1), apptest.Chat("c", 3))...)
	s.Send(apptest.Turn("silent", 5).With("output.value", "I'm sorry, I can't help with that."))
	s.Send(apptest.InRecording("second", apptest.Turn("c", 9))...)
	s.AwaitGrouped()

	at := func(seconds int) string {
		return apptest.Epoch.Add(time.Duration(seconds) * time.Second).UTC().Format(time.RFC3339)
	}
	for query, want := range map[string]string{
		"":                                "a b c c silent",
		"app=support&state=closed":        "a b c",
		"app=other":                       "",
		"since=" + at(50):                 "c silent",
		"until=" + at(50):                 "a b c",
		"metric=turn_count":               "a b c",
		"passed=false":                    "silent",
		"metric=non_answer&passed=true":   "a b c c",
		"metric=turn_count&passed=false":  "",
		"metric=" + url.QueryEscape("'%"): "",
	} {
		got := allPages(t, s, "/conversations?limit=2&"+query, "conversations.#.conversation_id")
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", query, got, want)
		}
	}
	s.GetAPI("/conversations?limit=2").Has("conversations.#.conversation_id", `["c","silent"]`)
	if got := allPages(t, s, "/conversations/c?limit=1", "batches.#.turns.#"); !slices.Equal(got, []string{"3", "1"}) {
		t.Errorf("turns of each batch: %v", got)
	}
	if got := allPages(t, s, "/conversations/c/scores?limit=1", "scores.#.turn"); !slices.Equal(got, []string{"1", "", "2", "3", "1"}) {
		t.Errorf("turns of each score: %q", got)
	}
}

func TestAPISaysWhatIsPending(t *testing.T) {
	t.Parallel()
	answering := make(chan struct{})
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		select {
		case <-answering:
		case <-call.Context.Done():
		}
		return judgetest.Agreeable(call)
	})
	s := apptest.Serve(t, apptest.Options{Config: relevanceBy(judge)})
	const scores = "/conversations/c/scores?batch_id=mine"
	s.GetAPI(scores).Refused(http.StatusNotFound, `batch "mine"`)
	s.GetAPI(scores+"&wait=1ms").Has("complete", "false").Has("pending.#.kind", `["arrival"]`).Has("scores", "[]")
	waited := make(chan apptest.APIAnswer, 1)
	go func() { waited <- s.GetAPI(scores + "&wait=80s") }()

	s.Send(apptest.InRecording("mine", apptest.Turn("c", 1), apptest.Turn("c", 2))...)
	s.Send(apptest.InRecording("other", apptest.Turn("c", 3))...)
	s.AwaitGrouped()
	s.GetAPI(scores).Has("pending",
		`[{"kind":"close","batch_id":"mine","count":1},{"kind":"evaluation","batch_id":"mine","metric":"answer_relevance","count":2}]`)

	s.Send(apptest.InRecording("mine", apptest.End("c", 2).With("conversation_turn_count", 2))...)
	s.AwaitGrouped()
	s.GetAPI(scores).Has("pending.#.kind", `["evaluation"]`).Has("scores.#.metric", `["turn_count"]`)

	close(answering)
	(<-waited).Has("complete", "true").Has("scores.#.status", `["ok","ok","ok"]`)
	s.GetAPI("/conversations/c/scores").Has("complete", "false").Has("pending.0.batch_id", "other")
}

func TestAPICloses(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	s.CallAPI(http.MethodPost, "/conversations/c/close", "").Refused(http.StatusNotFound, `"c"`)

	// The second turn's clock is an hour ahead of the database's.
	s.Send(apptest.Turn("c", 1), apptest.Turn("c", 720))
	s.Send(apptest.InRecording("named", apptest.Turn("c", 2))...)
	s.AwaitGrouped()
	for range 2 {
		s.CallAPI(http.MethodPost, "/conversations/c/close", "").Has("conversation_id", "c")
		s.Expect(apptest.BatchRows, "closed|api|1|2|{}", "closed|api|1|1|{}")
		s.Expect(apptest.CountRows, "1|ok|2|t", "1|ok|1|t")
	}

	s.Send(apptest.Turn("c", 3), apptest.Turn("c", 721))
	s.Await(apptest.BatchRows, "closed|api|2|3|{}", "closed|api|1|1|{}", "open||0|1|{}")
}

func TestAPIClosesWhatIsOnlyQueued(t *testing.T) {
	t.Parallel()
	front := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns, Args: []string{"--roles=receive,web"}})
	front.Send(apptest.Turn("c", 1), apptest.Turn("c", 720))
	front.CallAPI(http.MethodPost, "/conversations/c/close", "").Has("conversation_id", "c")
	front.GetAPI("/conversations/c/scores").Has("pending", `[{"kind":"grouping","count":2}]`)

	apptest.Serve(t, apptest.Options{Config: apptest.CountTurns, DatabaseURL: front.URL})
	front.GetAPI("/conversations/c/scores?wait=80s").Has("complete", "true")
	front.Expect(apptest.BatchRows, "closed|api|1|2|{}")
}

func TestAPIKeepsToItsProject(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	s.Send(apptest.Chat("c", 1)...)
	s.Await(apptest.CountRows, "1|ok|1|t")
	for _, table := range []string{"turns", "batches", "scores"} {
		s.Rows("UPDATE evaluator." + table + " SET project = 'other'")
	}
	s.GetAPI("/conversations").Has("conversations", "[]")
	s.GetAPI("/conversations/c").Refused(http.StatusNotFound, "")
	s.GetAPI("/conversations/c/scores").Refused(http.StatusNotFound, "")
	s.CallAPI(http.MethodPost, "/conversations/c/close", "").Refused(http.StatusNotFound, "")
}

func TestAPIScoresATranscript(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if strings.Contains(call.Prompt, "Outage?") {
			return judgetest.Error(http.StatusServiceUnavailable, "", "down")
		}
		return judgetest.Agreeable(call)
	})
	s := apptest.Serve(t, apptest.Options{Config: relevanceBy(judge)})
	const messages = `"messages": [{"role": "user", "content": "Hi?"}, {"role": "assistant", "content": "Hello."},
		{"role": "user", "content": "Outage?"}, {"role": "assistant", "content": "None."}]`
	s.CallAPI(http.MethodPost, "/score", `{"conversation_id": 7, `+messages+`}`).
		Has("results.#.[conversation_id,metric,turn,status]",
			`[["7","answer_relevance",1,"ok"],["7","answer_relevance",2,"error"],["7","turn_count",null,"ok"]]`).
		Has("results.1.[score]", "[null]")
	s.CallAPI(http.MethodPost, "/score", `{"metrics": ["turn_count"], `+messages+`}`).Has("results.#.score", "[2]")
	s.Expect(`SELECT (SELECT count(*) FROM eval.scores), (SELECT count(*) FROM eval.spans)`, "0|0")

	for body, phrase := range map[string]string{
		``:                                   "one JSON object",
		`{` + messages + `} {"messages":[]}`: "one JSON object",
		`{"resourceSpans": []}`:              "one JSON object",
		`{"messages": [{"role": "cat"}]}`:    "message 1",
		`{"messages": []}`:                   "no user or assistant message",
		`{"metrics": ["tone"], ` + messages + `}`:                 "there are turn_count, answer_relevance",
		`{"metrics": [{"type": "turn_count"}], ` + messages + `}`: "names of configured metrics",
	} {
		s.CallAPI(http.MethodPost, "/score", body).Refused(http.StatusBadRequest, phrase)
	}
	s.CallAPI(http.MethodPost, "/score", strings.Repeat(" ", 8<<20+1)).Refused(http.StatusRequestEntityTooLarge, "8 MiB")
}

func TestAPIRefusesBadRequests(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{})
	for path, phrase := range map[string]string{
		"/conversations/a%00b":                      "without NUL",
		"/conversations/%ff/scores":                 "UTF-8",
		"/conversations/%20":                        "blank",
		"/conversations?app=%00":                    "app must be UTF-8",
		"/conversations?app=%zz":                    "percent-encoded",
		"/conversations?app=a&app=b":                "more than once",
		"/conversations?status=open":                `unknown parameter "status"`,
		"/conversations?state=done":                 "open, closed, aborted",
		"/conversations?passed=1":                   "true, false",
		"/conversations?since=yesterday":            "since must be a time",
		"/conversations?limit=0":                    "from 1 to 500",
		"/conversations?cursor=e30":                 "next_cursor",
		"/conversations/c/scores?wait=30":           "with its unit",
		"/conversations/c/scores?wait=1h":           "at most 5m",
		"/conversations/c/scores?conversation_id=d": "write -",
	} {
		s.GetAPI(path).Refused(http.StatusBadRequest, phrase)
	}
	s.GetAPI("/conversations/c/close").Refused(http.StatusMethodNotAllowed, "POST")
	s.GetAPI("/conversations/a/b").Refused(http.StatusNotFound, "%2F")
	if spec := s.GetAPI("/openapi.yaml"); !strings.HasPrefix(spec.Body, "openapi: 3") {
		t.Errorf("got %d %.100s", spec.Status, spec.Body)
	}
}
