package topics

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/errands"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// bySubject gives each subject's topics, and how many conversations each has.
const bySubject = `SELECT split_part(conversation_id, '-', 1) || ' ' || coalesce(dimensions->>'topic', 'none') || ' ' || count(*)
	FROM eval.conversations GROUP BY split_part(conversation_id, '-', 1), dimensions->>'topic' ORDER BY 1`

// first is traffic whose topics are t1 to t3, by size.
var first = slices.Concat(errands.On(0, 40, "parcel"), errands.On(0, 30, "password"), errands.On(0, 20, "invoice"))

func send(s *apptest.Server, all []errands.Errand, refused ...string) {
	s.Send(errands.Spans(all, refused...)...)
	s.Await(fmt.Sprintf(`SELECT count(*) FROM eval.conversations WHERE state = 'closed' AND conversation_id = ANY('{%s}')`, strings.Join(idsOf(all), ",")), fmt.Sprint(len(all)))
}

func idsOf(all []errands.Errand) (ids []string) {
	for _, e := range all {
		ids = append(ids, e.ID)
	}
	return ids
}

func run(t *testing.T, s *apptest.Server, args ...string) string {
	t.Helper()
	out := s.Run(args...)
	if out.Status != 0 {
		t.Fatalf("%v: %s", args, out.Stderr)
	}
	return out.Stdout
}

func expectPage(t *testing.T, s *apptest.Server, path string, phrases ...string) {
	t.Helper()
	status, page := s.Get(path)
	for _, phrase := range phrases {
		if status != http.StatusOK || !strings.Contains(page, phrase) {
			t.Errorf("%s lacks %q: %d %s", path, phrase, status, page)
		}
	}
}

func fileOf(t *testing.T, all []errands.Errand) string {
	var lines strings.Builder
	for _, e := range all {
		var messages []map[string]string
		for _, said := range e.Said {
			messages = append(messages, map[string]string{"role": "user", "content": said}, map[string]string{"role": "assistant", "content": "One moment."})
		}
		_ = json.NewEncoder(&lines).Encode(map[string]any{"conversation_id": e.ID, "messages": messages})
	}
	return apptest.File(t, "chats.jsonl", lines.String())
}

func TestFilesNeedNoDatabase(t *testing.T) {
	t.Parallel()
	file := fileOf(t, first)
	rows := apptest.JSONRows[map[string]string](t, apptest.Run(t, "topics", "--format=json", "--database-url=postgres://127.0.0.1:1/none", file))
	if len(rows) != len(first) || rows[0]["conversation_id"] != "parcel-0" || rows[0]["topic"] != "t1" || rows[89]["topic"] != "t3" {
		t.Errorf("got %v", rows)
	}
	if out := apptest.Run(t, "topics", "--topics=2", file); strings.Count(out.Stdout, "\nt") != 2 {
		t.Errorf("got %+v", out)
	}
	apptest.ExpectFailure(t, apptest.Run(t, "topics", "--topics=0", file), "--topics must be")
	apptest.ExpectFailure(t, apptest.Run(t, "topics", "--refit", file), "without files")
	if out := apptest.Run(t, "topics", file, apptest.File(t, "bad.jsonl", "{")); out.Status != 1 || !strings.Contains(out.Stderr, "bad.jsonl:1") || !strings.Contains(out.Stdout, "parcel") {
		t.Errorf("beside a broken file, got %+v", out)
	}
}

func TestEmbeddingsSeeOnlyRedactedText(t *testing.T) {
	t.Parallel()
	all := errands.On(0, 20, "parcel", "invoice")
	all[0].Said = append(all[0].Said, "Write to ann@example.com")
	model := judgetest.Start(t, errands.Embed)
	config := apptest.File(t, "config.yaml", fmt.Sprintf("redact: true\nembeddings: {base_url: %q, model: m}", model.URL))
	apptest.JSONRows[map[string]string](t, apptest.Run(t, "topics", "--config", config, "--format=json", fileOf(t, all)))
	var sent string
	for _, call := range model.Calls() {
		sent += fmt.Sprint(call.Body)
	}
	if !strings.Contains(sent, "Write to") || strings.Contains(sent, "ann@") {
		t.Errorf("sent %s", sent)
	}
}

func TestTopicsAreFoundAndUsedAsADimension(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: `
topics: {every: 0s}
metrics: [{type: non_answer}, {type: turn_count, when: 'topic == "t2"'}]`})
	send(s, first[:12])
	expectPage(t, s, "/topics", "It needs 30 conversations", "and has 12")
	send(s, first[12:], "invoice")
	if listed := strings.Split(run(t, s, "topics"), "\n"); !strings.HasPrefix(listed[2], "t3") || !strings.Contains(listed[2], "non_answer 100%") {
		t.Errorf("the first row is not the one that fails: %q", listed)
	}
	s.Expect(bySubject, "invoice t3 20", "parcel t1 40", "password t2 30")
	s.GetAPI("/topics").Has("topics.#.topic", `["t3","t1","t2"]`).Has("topics.0.failing", "20").Has("topics.0.metrics.0.failure_rate", "1").
		Has("topics.0.worst.#", "3").Has("topics.1.worst.#", "0").Has("topics.1.typical.#", "3").Has("topics.1.new", "false")
	s.GetAPI("/topics?topic=t2").Has("topics.#.share", fmt.Sprint([]float64{1.0 / 3}))
	s.GetAPI("/conversations?topic=t3").Has("conversations.#", "20")
	s.GetAPI("/compare?metric=non_answer&base=topic=t1&candidate=topic=t3").Has("rows.0.verdict", "worse")
	expectPage(t, s, "/topics", ">invoice, ", `href="/conversations/invoice-`, "two languages")

	later := append(errands.On(100, 1, "password", "parcel"), errands.On(0, 6, "recipe")...)
	// So much text is scored by a job, and not as it closes.
	later[1].Said = append(later[1].Said, slices.Repeat([]string{strings.Repeat("My parcel is late. ", 2000)}, 8)...)
	send(s, later)
	s.Expect(bySubject, "invoice t3 20", "parcel t1 41", "password t2 31", "recipe other 6")
	const scored = `SELECT count(*) FROM eval.scores WHERE metric = 'turn_count' AND status = 'ok'`
	s.Expect(scored, "1")
	run(t, s, "backfill", "--metric=turn_count")
	s.Expect(scored, "31")
	run(t, s, "topics", "--refit")
	s.Expect(bySubject, "invoice t3 20", "parcel t1 41", "password t2 31", "recipe t4 6")
	s.GetAPI("/topics?topic=t4").Has("topics.0.new", "true")
}

func TestRenamesAndMergesLast(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: "topics: {every: 0s}\nredact: true"})
	send(s, first)
	run(t, s, "topics")
	s.CallAPI(http.MethodPatch, "/topics/t1", `{"name": "<b>Late</b> for ann@example.com"}`).Has("topic", "t1")
	response, err := http.PostForm("http://"+s.Web+"/topics/t3", url.Values{"merged_into": {"t2"}})
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatal(response, err)
	}
	response.Body.Close()
	s.Expect(bySubject, "invoice t2 20", "parcel t1 40", "password t2 30")

	send(s, errands.On(100, 30, "invoice", "parcel"))
	run(t, s, "topics", "--refit")
	s.Expect(bySubject, "invoice t2 50", "parcel t1 70", "password t2 30")
	expectPage(t, s, "/topics", "&lt;b&gt;Late&lt;/b&gt; for [EMAIL_", "Undo the merge of t3")
	expectPage(t, s, "/conversations/parcel-1", "&lt;b&gt;Late")
	run(t, s, "topics", "--merge=t3=", "--rename=t1=", "--refit")
	s.Expect(bySubject, "invoice t3 50", "parcel t1 70", "password t2 30")
	s.Expect(`SELECT split_part(name, ',', 1) FROM eval.topics ORDER BY topic`, "parcel", "password", "invoice")

	for body, phrase := range map[string]string{
		`{"merged_into": "t1"}`: "one topic already", `{"merged_into": "other"}`: "cannot be", `{"title": "x"}`: "the body must", `{}`: "give a name",
		`{"name": "a\u0000"}`: "printable", `{"name": "` + strings.Repeat("x", 81) + `"}`: "at most 80",
	} {
		s.CallAPI(http.MethodPatch, "/topics/t1", body).Refused(http.StatusBadRequest, phrase)
	}
	s.CallAPI(http.MethodPatch, "/topics/t99", `{"name": "x"}`).Refused(http.StatusNotFound, "no topic")
}

func TestTheJobEmbedsOnceWithinItsBudgetAndOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	model := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		switch {
		case !strings.HasSuffix(call.URL.Path, "/embeddings"):
			return judgetest.JSON(map[string]string{"name": "A heading"})
		case down.Load():
			return judgetest.Error(http.StatusServiceUnavailable, "down", "down")
		}
		return errands.Embed(call)
	})
	config := model.Config(fmt.Sprintf("metrics: [{type: non_answer}]\nembeddings: {base_url: %q, model: m, budget: {daily_tokens: 100000}}\n", model.URL))
	s := apptest.Serve(t, apptest.Options{Config: config + "topics: {every: 0s}"})
	send(s, first)
	s.Stop()
	s.Configure(config + "topics: {every: 1s, judge: default}")
	s.Start()
	s.Await(bySubject, "invoice t3 20", "parcel t1 40", "password t2 30")
	s.Expect(`SELECT DISTINCT name FROM eval.topics`, "A heading")
	s.Expect(`SELECT tokens > 0 FROM evaluator.judge_days WHERE judge = 'embeddings'`, "t")

	// Words place what they can, and embeddings the rest once they are back.
	down.Store(true)
	send(s, errands.On(100, 2, "paket", "invoice"))
	s.Expect(bySubject, "invoice t3 22", "paket other 2", "parcel t1 40", "password t2 30")
	down.Store(false)
	s.Await(bySubject, "invoice t3 22", "paket t1 2", "parcel t1 40", "password t2 30")

	calls := len(model.Calls())
	run(t, s, "topics", "--refit")
	if paid := model.Calls()[calls:]; len(paid) > 0 {
		t.Errorf("a refit of the same conversations asked %v", paid[0].Body)
	}
}

func TestASpentBudgetStopsTheEmbeddings(t *testing.T) {
	t.Parallel()
	model := judgetest.Start(t, errands.Embed)
	s := apptest.Serve(t, apptest.Options{Config: fmt.Sprintf("topics: {every: 0s}\nembeddings: {base_url: %q, model: m, budget: {daily_tokens: 100}}", model.URL)})
	send(s, first)
	apptest.ExpectFailure(t, s.Run("topics", "--refit"), "daily_tokens")
	if calls := model.Calls(); len(calls) > 0 {
		t.Errorf("%d calls were made", len(calls))
	}
}

func TestANameGoesWithTheTextThatItRestsOn(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: "topics: {every: 0s}"})
	recipes := errands.On(0, 5, "recipe")
	send(s, append(recipes, first...))
	run(t, s, "topics")
	s.Expect(`SELECT topic FROM eval.topics WHERE name LIKE '%recipe%'`, "t4")
	for _, e := range recipes[:3] {
		run(t, s, "erase", "--user=user-"+e.ID)
	}
	s.Expect(`SELECT topic FROM eval.topics WHERE name IS NULL`, "t4")
	run(t, s, "topics", "--refit")
	s.Expect(`SELECT topic FROM eval.topics WHERE name IS NULL`, "t4")

	s.Stop()
	s.Configure("retention: {spans: 1ms, transcripts: 1ms}\ntopics: {every: 1s}")
	s.Start()
	s.Await(`SELECT count(name) FROM eval.topics`, "0")
	s.Await(`SELECT count(model) FROM evaluator.topic_models`, "0")
	s.Await(`SELECT count(*) FROM eval.spans`, "0")
	if tables := s.Holding("courier"); len(tables) > 0 {
		t.Errorf("%v still hold a word", tables)
	}
	s.GetAPI("/topics?topic=t1").Has("topics.0.conversations", "40")
}

func TestNoTopicCrossesProjectsOrRights(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: `
topics: {every: 0s}
tokens:
  - {token: north-ingest-0123456789, project: north, rights: [ingest]}
  - {token: north-read-0123456789, project: north, rights: [read]}
  - {token: south-admin-0123456789, project: south, rights: [admin]}`})
	for project, all := range map[string][]errands.Errand{"north": first, "south": errands.On(0, 30, "recipe")} {
		run(t, s, "import", "--project", project, fileOf(t, all))
		run(t, s, "topics", "--project", project)
	}
	for _, c := range []struct {
		token, method, path string
		status              int
	}{
		{"south-admin", http.MethodGet, "/api/v1/topics", http.StatusOK},
		{"south-admin", http.MethodGet, "/topics?range=all", http.StatusOK},
		{"south-admin", http.MethodPatch, "/api/v1/topics/t1", http.StatusOK},
		{"south-admin", http.MethodPatch, "/api/v1/topics/t3", http.StatusNotFound},
		{"north-read", http.MethodPatch, "/api/v1/topics/t1", http.StatusForbidden},
		{"north-ingest", http.MethodPatch, "/api/v1/topics/t1", http.StatusForbidden},
		{"north-ingest", http.MethodPost, "/topics/t1", http.StatusForbidden},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), c.method, "http://"+s.Web+c.path, strings.NewReader(`{"name": "Baking"}`))
		request.Header.Set("Authorization", "Bearer "+c.token+"-0123456789")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || strings.Contains(string(body), "parcel") || c.method == http.MethodGet && !strings.Contains(string(body), "recipe") {
			t.Errorf("%+v: got %d %s", c, response.StatusCode, body)
		}
	}
	s.Expect(`SELECT project || ' ' || split_part(name, ',', 1) FROM eval.topics WHERE topic = 't1' ORDER BY 1`, "north parcel", "south Baking")
}
