package learning

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/outcomes"
)

// review makes a queue on the page, and answers its first items there.
func review(t *testing.T, s *apptest.Server, chats []outcomes.Chat, plan string, answers int) {
	t.Helper()
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	post := func(path, form string) string {
		values, _ := url.ParseQuery(form + "&author=model-labelled")
		response, err := client.PostForm("http://"+s.Web+path, values)
		if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusSeeOther {
			t.Fatalf("%s, %s: got %v, %v", path, form, response, err)
		}
		return response.Header.Get("Location")
	}
	solved := map[string]bool{}
	for _, c := range chats {
		solved[c.ConversationID] = c.Solved
	}
	queue := post("/review", "label=solved&"+plan)
	for i, id := range s.Rows(fmt.Sprintf(`SELECT conversation_id FROM eval.review_items WHERE queue_id = '%s' ORDER BY position LIMIT %d`, strings.TrimPrefix(queue, "/review/"), answers)) {
		post(fmt.Sprint(queue, "/", i+1), fmt.Sprint("value=", solved[id]))
	}
}

func TestOnlyLabelsWithAKnownChanceCorrectTheRate(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: learnsSolved})
	chats := outcomes.English.Chats(1, 600)
	send(s, chats)
	// People report failures far more readily.
	var reported []outcomes.Chat
	for i, c := range chats {
		if !c.Solved && i%2 == 0 || i%8 == 0 {
			reported = append(reported, c)
		}
	}
	label(t, s, reported, "")
	succeeded(t, s.Run("train", "--label=solved"))
	succeeded(t, s.Run("backfill"))
	review(t, s, chats, "chosen_by=worst&size=25", 25)
	review(t, s, chats, "chosen_by=random&metric=estimate&show=failed&size=25", 25)
	if out := s.Run("agreement", "--metric=estimate", "--label=solved"); !strings.Contains(out.Stdout, "No corrected rate") {
		t.Errorf("got %+v", out)
	}

	review(t, s, chats, "chosen_by=random&size=200", 100)
	review(t, s, chats, "chosen_by=doubt&first=estimate&size=120", 60)
	s.Expect(`SELECT avg((details->>'doubt')::float8) FILTER (WHERE i.chance IS NOT NULL) > avg((details->>'doubt')::float8), sum(1 / i.chance) BETWEEN 350 AND 900
		FROM eval.scores LEFT JOIN (SELECT * FROM eval.review_items WHERE chosen_by = 'doubt') i USING (conversation_id)`, "t|t")
	// No queue could have drawn these, so the rate does not speak for them.
	send(s, outcomes.Russian.Chats(2, 50))

	// A queue draws anew on every run, so one in twenty intervals misses. One that is 2.4 times as wide does not.
	r := succeeded(t, s.Run("agreement", "--metric=estimate", "--label=solved", "--format=json")).Get("corrected_rates.0")
	value, width, truth := r.Get("value").Num, r.Get("high").Num-r.Get("low").Num, outcomes.Share(chats)
	if r.Get("labels").Num != 160 || r.Get("subjects").Num != 600 || value-1.2*width > truth || value+1.2*width < truth || width > 0.2 {
		t.Errorf("the truth is %.3f, and got %s", truth, r.Raw)
	}
	expectPage(t, s, "/?range=all", "Corrected rates", fmt.Sprintf("%.1f%%", 100*value))
	expectPage(t, s, "/agreement?label=solved", "Corrected rates", fmt.Sprintf("%.1f%%", 100*value))
	if _, page := s.Get("/?from=2001-01-01&to=2001-02-01"); strings.Contains(page, "Corrected rates") {
		t.Error("a time without traffic has a rate")
	}
}

func TestImportedLabelsCanBeVouchedFor(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: learnsSolved})
	chats := outcomes.English.Chats(1, 400)
	send(s, chats)
	label(t, s, chats[:120], "")
	succeeded(t, s.Run("train", "--label=solved"))
	succeeded(t, s.Run("backfill"))
	expectRate(t, s.Run("agreement", "--metric=estimate", "--label=solved", "--random-sample", "--format=json"), chats)
}

func TestTheOverviewCorrectsTheRateOfADimension(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: learnsSolved})
	english, japanese := outcomes.English.Chats(1, 20), outcomes.Japanese.Chats(2, 25)
	all := slices.Concat(english, japanese)
	send(s, all)
	review(t, s, all, "chosen_by=random&size=45", 45)
	// With every chat labelled, a rate is exact.
	for query, chats := range map[string][]outcomes.Chat{"": all, "&language=ja": japanese} {
		expectPage(t, s, "/?range=all"+query, fmt.Sprintf("<b>%.1f%% (%.1[1]f%% to %.1[1]f%%)</b>", 100*outcomes.Share(chats)))
	}
	if _, page := s.Get("/?range=all&language=fi"); strings.Contains(page, "Corrected rates") {
		t.Error("a language without traffic has a rate")
	}
}
