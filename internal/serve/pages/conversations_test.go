package pages_test

import (
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func threadsOf(list document) []string { return list.find(`<p><code>([^<]*)</code>`) }

// The list must agree with plain SQL over the views, across its pages. There
// are enough scores that the worst are found by index.
func TestListAgreesWithSQL(t *testing.T) {
	t.Parallel()
	s := serveDemo(t, "")
	s.multiply(14, "20 days")
	yesterday := time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
	const (
		newest = ` GROUP BY 1 ORDER BY max(started_at) DESC`
		worst  = `SELECT conversation_id FROM (
			SELECT DISTINCT ON (conversation_id) conversation_id, started_at, id,
			       CASE direction WHEN 'lower_is_better' THEN score - threshold ELSE threshold - score END AS shortfall
			FROM eval.scores WHERE status = 'ok' AND `
		first = ` ORDER BY 1, 4 DESC, 2 DESC, 3 DESC) s ORDER BY shortfall DESC, started_at DESC, id DESC`
		pages = 4
	)
	for query, sql := range map[string]string{
		"":                                     `SELECT conversation_id FROM eval.turns` + newest,
		"version=0.3&app=sample-support-bot-1": `SELECT conversation_id FROM eval.turns WHERE app_version = '0.3' AND app LIKE '%-1'` + newest,
		"q=ESPA%C3%B1a":                        `SELECT conversation_id FROM eval.turns WHERE input LIKE '%España%'` + newest,
		"q=%25":                                `SELECT conversation_id FROM eval.turns WHERE false`,
		"show=turn_error":                      `SELECT conversation_id FROM eval.turns WHERE error IS NOT NULL` + newest,
		"show=failed":                          `SELECT conversation_id FROM eval.scores WHERE NOT passed` + newest,
		"show=skipped&sort=worst":              `SELECT conversation_id FROM eval.scores WHERE status = 'skipped'` + newest,
		"id=contradiction-7":                   `SELECT 'contradiction-7'`,
		"sort=worst":                           worst + `true` + first,
		"sort=worst&metric=coherence":          worst + `metric = 'coherence'` + first,
		"sort=worst&metric=coherence&from=" + yesterday: worst + `metric = 'coherence' AND started_at >= '` + yesterday + ` 00:00Z'` + first,
		"sort=worst&q=espa%C3%B1a":                      worst + `conversation_id IN (SELECT conversation_id FROM eval.turns WHERE input LIKE '%España%')` + first,
	} {
		var got []string
		next := []string{"/conversations?" + query}
		for len(next) > 0 && len(got) < pages*50 {
			list := s.get(next[0])
			got, next = append(got, threadsOf(list)...), list.find(`href="([^"]+)" rel="next"`)
		}
		want := s.db.Rows(sql)
		if len(next) > 0 {
			want = want[:min(len(want), len(got))]
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s lists %d threads, want %d:\n%v\n%v", query, len(got), len(want), got, want)
		}
		if len(next) > 0 {
			continue
		}
		// So must a search that pauses at every step, and the selection that exports use.
		hurried, selected := s.search(query)
		if !slices.Equal(hurried, want) {
			t.Errorf("%s with pauses lists %v, want %v", query, hurried, want)
		}
		if want = slices.Sorted(slices.Values(want)); !slices.Equal(selected, want) {
			t.Errorf("%s selects %v, want %v", query, selected, want)
		}
	}
}

func (s *server) search(query string) (hurried, selected []string) {
	s.t.Helper()
	values, _ := url.ParseQuery(query)
	f, _ := filter.FromValues(values)
	ctx := s.t.Context()
	err := inner.Of(s.Store).ReadPage(ctx, access.DefaultProject, func(tx db.Reader) error {
		matches, err := filterdb.Select(ctx, tx, f, 0)
		if err != nil {
			return err
		}
		selected = slices.Compact(slices.Sorted(slices.Values(db.Column(matches, func(m *filterdb.Match) string { return m.ConversationID }))))
		search, err := pagedb.In(tx).NewSearch(ctx, f)
		for found := (pagedb.ThreadHits{}); err == nil; {
			search.Patience = 0
			found, err = search.Page(ctx, found.Next, 50)
			hurried = append(hurried, db.Column(found.Hits, func(h *pagedb.ThreadHit) string { return h.ConversationID })...)
			if found.Next == nil {
				break
			}
		}
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return hurried, selected
}

func TestListRows(t *testing.T) {
	t.Parallel()
	s := serve(t, length)
	alone := reply("alone", 1, "Hello, 100% alone").With("conversation_id", "")
	s.send(reply("c", 1, "12"), reply("c", 2, "12345678"), reply("c", 3, "1"), alone)

	s.get("/conversations").says("Question 1? c support 1.0 Open length 8.00 , failed 3 3.0 s", "No conversation id")
	found := s.get("/conversations?q=100%25+ALONE").omits("8.00")
	if marks := found.find(`<mark class="found">([^<]*)`); !slices.Equal(marks, []string{"100% alone"}) {
		t.Errorf("highlighted %q", marks)
	}
	s.get(found.find(`class="opening" href="([^"]+)`)[0]).says("A turn without a conversation", "Hello, 100% alone", "length 17.00")
	s.get("/conversations?id=" + alone.TraceID().String()).says("17.00").omits("8.00")
	s.get("/conversations?id=" + apptest.Turn("c", 3).TraceID().String()).says("8.00").omits("17.00")
}
