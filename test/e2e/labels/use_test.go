package labels

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func succeed(t *testing.T, s *apptest.Server, args ...string) apptest.Output {
	t.Helper()
	out := s.Run(args...)
	if out.Status != 0 {
		t.Fatalf("%+v", out)
	}
	return out
}

func TestBackfillOfTheLabelledLeavesTheRatesAlone(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, judgetest.Agreeable)
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("metrics: [{type: coherence, sample: 0.3}]")})
	for i := range 20 {
		s.Send(apptest.Chat(fmt.Sprint("c", i), 2)...)
	}
	s.Await(`SELECT count(*) FROM eval.scores`, "20")
	const rates = `SELECT metric, sum(scored), round(sum(weight)) FROM eval.daily GROUP BY 1 ORDER BY 1`
	before, calls := s.Rows(rates), len(judge.Calls())
	file := "conversation_id,reviewer,solved\n"
	for _, id := range s.Rows(`SELECT conversation_id FROM eval.scores WHERE status = 'skipped' LIMIT 3`) {
		file += id + ",Ada,no\n"
	}
	if out := succeed(t, s, "import", "--labels", apptest.File(t, "labels.csv", file)); !strings.Contains(out.Stderr, "column=reviewer") {
		t.Errorf("the column that was passed over is not named: %+v", out)
	}
	s.Configure(judge.Config("metrics: [{type: coherence, sample: 0.3}, {type: non_answer}]"))
	apptest.ExpectFailure(t, s.Run("backfill", "--labelled=other"), "it has solved")
	for range 2 {
		succeed(t, s, "backfill", "--labelled=solved")
	}
	s.Expect(`SELECT metric, count(*), max(sample_probability) FROM eval.scores JOIN eval.labels USING (conversation_id) WHERE status = 'ok' GROUP BY 1 ORDER BY 1`,
		"coherence|3|0", "non_answer|6|0")
	s.Expect(rates, before...)
	if more := len(judge.Calls()) - calls; more != 3 {
		t.Errorf("the judge was called %d times", more)
	}

	t.Log("a later backfill counts them where its rule would have chosen them")
	succeed(t, s, "backfill")
	s.Expect(rates, before[0], "non_answer|40|40")
}

func TestAgreementOfCategories(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: `
labels: {size: {choices: [short, long]}}
metrics: [{type: expression, name: guess, expr: 'len(turns) > 1 ? "long" : "short"'}]`})
	var file strings.Builder
	for i, size := range []string{"short", "short", "long", "long"} {
		exchange := `{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}`
		fmt.Fprintf(&file, `{"conversation_id": "c%d", "labels": {"size": %q}, "messages": [%s]}`+"\n", i, size, strings.Repeat(exchange+",", i)+exchange)
	}
	path := apptest.File(t, "chats.jsonl", file.String())
	succeed(t, s, "import", path)
	s.CallAPI(http.MethodPost, "/labels", `{"conversation_id": "c0", "name": "size", "category": "Short", "author": "ada"}`).Has("category", "short")
	for _, source := range [][]string{nil, {path}} {
		out := succeed(t, s, append([]string{"agreement", "--metric=guess", "--label=size", "--format=json"}, source...)...)
		for _, want := range []string{`"statistic":"kappa","count":4,"agreement":{"value":0.5,`, `{"names":["long","short"],"counts":[[2,0],[1,1]]}`} {
			if !strings.Contains(out.Stdout, want) {
				t.Errorf("no %s in %s", want, out.Stdout)
			}
		}
	}
	if _, page := s.Get("/agreement"); !strings.Contains(page, "Labels down, the metric across") || !strings.Contains(page, "on 1 of 1 that several") {
		t.Error(page)
	}
}

func TestTheLabelRight(t *testing.T) {
	t.Parallel()
	var config strings.Builder
	config.WriteString("tokens:\n")
	for _, rights := range []string{"label", "ingest", "read", "label,read", "admin"} {
		fmt.Fprintf(&config, "  - {token: \"%s-0123456789abcdef\", rights: [%[1]s]}\n", rights)
	}
	s := apptest.Serve(t, apptest.Options{Config: config.String()})
	succeed(t, s, "import", apptest.OTLPFile(t, apptest.Chat("c", 1)...))
	post := func(rights, url, body string) (int, string) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+url, strings.NewReader(body))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		if body[0] == '{' {
			request.Header.Set("Content-Type", "application/json")
		}
		request.SetBasicAuth("", rights+"-0123456789abcdef")
		response, err := http.DefaultTransport.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(answer)
	}
	const given = `{"conversation_id": "c", "name": "ok", "value": 1}`
	post("label", s.Web+"/api/v1/labels", given)
	withdraw := "withdraw=" + s.Rows(`SELECT id FROM eval.labels`)[0]
	for _, c := range []struct {
		rights, url, body string
		status            int
	}{
		{"ingest", s.Web + "/api/v1/labels", given, 200},
		{"read", s.Web + "/api/v1/labels", given, 403},
		{"label", s.HTTP + "/v1/traces", "{}", 401},
		{"label", s.Web + "/api/v1/conversations/c/close", "{}", 403},
		{"label", s.Web + "/labels", "conversation_id=c&name=ok&value=1", 303},
		{"label", s.Web + "/labels", "conversation_id=c&name=ok", 400},
		{"label", s.Web + "/review", "label=ok", 403},
		{"read", s.Web + "/review", "label=ok", 403},
		{"label,read", s.Web + "/review", "label=ok", 303},
		{"label", s.Web + "/labels", withdraw, 403},
		{"admin", s.Web + "/labels", withdraw, 303},
	} {
		if status, answer := post(c.rights, c.url, c.body); status != c.status || strings.Contains(answer, "Question 1?") {
			t.Errorf("%+v: got %d %.300s", c, status, answer)
		}
	}
}
