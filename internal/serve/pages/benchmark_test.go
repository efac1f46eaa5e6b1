package pages_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	storedConversations = 100_000
	slowestAllowed      = 300 * time.Millisecond
	slowestComparison   = 2 * time.Second
	// mostRowsRead is well under the size of the tables, so a plan that reads one whole exceeds it.
	mostRowsRead = 90_000
)

// BenchmarkPages times each page over 100,000 conversations in 90 days, and
// fails if one is slow or if its plans read more of a table than they need.
func BenchmarkPages(b *testing.B) {
	// A refit would place the copies anew, and leave their rollups stale when the server stops.
	s := serveDemo(b, "topics: {every: 0s}")
	samples, _ := strconv.Atoi(s.one(`SELECT count(*) FROM eval.conversations`))
	// With environment, language and tool, these make five dimensions.
	s.db.Rows(`INSERT INTO evaluator.dimension_sets SELECT id + n, hour, project, ARRAY(SELECT unnest(pairs || ARRAY['prompt=p' || n % 3, 'tenant=t' || n % 20]) ORDER BY 1)
		FROM evaluator.dimension_sets, generate_series(1, 60) n`)
	s.multiply(storedConversations/samples, "83 days")
	s.send(apptest.Chat("long", 500)...)
	s.labelAll()
	if err := s.Store.CompactTallies(b.Context()); err != nil {
		b.Fatal(err)
	}
	began := time.Now()
	if err := rollup.Refresh(b.Context(), inner.Of(s.Store), 0, 0); err != nil {
		b.Fatal(err)
	}
	b.Log("rolled up in", time.Since(began), "to", s.one(`SELECT sum(pg_column_size(r)) FROM evaluator.rollups r`), "bytes")
	// Only the pages are to count in the statistics of reads.
	if err := s.Stop(); err != nil {
		b.Fatal(err)
	}
	s.db.Expect(`SELECT count(*) FROM evaluator.stale_periods`, "0")
	s.db.Rows(`VACUUM ANALYZE`)
	b.Log("conversations|turns|scores|spans:", s.one(`SELECT (SELECT count(*) FROM eval.conversations), (SELECT count(*) FROM eval.turns),
		(SELECT count(*) FROM evaluator.scores), (SELECT count(*) FROM eval.spans)`))

	daysAgo := func(n int) string { return time.Now().UTC().AddDate(0, 0, -n).Format(time.DateOnly) }
	middle := fmt.Sprintf("0_%d_00000000-0000-0000-0000-000000000000", time.Now().AddDate(0, 0, -45).UnixMicro())
	for _, page := range [][2]string{
		{"overview", "/"},
		{"overview_90_days", "/?range=90d"},
		{"overview_90_days_by_tenant", "/?range=90d&by=tenant"},
		{"overview_90_days_filtered", "/?range=90d&language=de&tenant=t3"},
		{"compare_halves", "/compare?metric=user_frustration&base=to%3D45d&candidate=from%3D45d"},
		{"compare_halves_by_turn", "/compare?metric=non_answer&base=to%3D45d&candidate=from%3D45d"},
		{"compare_every_metric", "/compare?base=to%3D45d&candidate=from%3D45d"},
		{"topics", "/topics"},
		{"topics_90_days", "/topics?range=90d"},
		{"user", "/users/" + s.one(`SELECT user_id FROM eval.conversations LIMIT 1`)},
		{"list_segment", "/conversations?language=de&tool=refund&metric=user_frustration&sort=worst"},
		{"list_tenant", "/conversations?tenant=t3"},
		{"list", "/conversations"},
		{"list_middle_page", "/conversations?after=" + middle},
		{"list_old_version", "/conversations?version=0.1&app=sample-support-bot-1"},
		{"list_failed", "/conversations?show=failed&metric=coherence"},
		{"list_errors", "/conversations?show=error"},
		{"list_by_id", "/conversations?id=contradiction-20"},
		{"worst", "/conversations?sort=worst"},
		{"worst_middle_page", "/conversations?sort=worst&after=" + middle},
		{"worst_of_a_point", "/conversations?sort=worst&metric=coherence&from=" + daysAgo(41) + "&to=" + daysAgo(40)},
		{"worst_of_a_week", "/conversations?sort=worst&metric=coherence&range=7d"},
		{"worst_of_a_rare_version", "/conversations?sort=worst&version=1.4.0&metric=coherence"},
		{"text_common", "/conversations?q=refund"},
		{"text_absent", "/conversations?q=zeppelin"},
		{"text_absent_worst", "/conversations?q=zeppelin&sort=worst"},
		{"conversation", "/conversations/contradiction-20"},
		{"conversation_500_turns", "/conversations/long"},
		{"score_500_turns", "/scores/" + s.one(`SELECT id FROM eval.scores WHERE conversation_id = 'long' AND metric = 'coherence'`)},
		{"trace", "/traces/" + s.one(`SELECT trace_id FROM eval.turns WHERE conversation_id = 'order-status'`)},
		{"agreement", "/agreement"},
		{"status", "/status"},
		{"status_24_hours", "/status?last=24h"},
	} {
		b.Run(page[0], func(b *testing.B) { s.measure(b, page[1]) })
	}
}

func (s *server) measure(b *testing.B, path string) {
	scansBefore, rowsBefore := s.reads()
	store, err := storage.Open(b.Context(), s.Config.DatabaseURL)
	if err != nil {
		b.Fatal(err)
	}
	pages := pages.New(pages.Settings{Store: store, Writer: s.Writer, Grouping: s.Config.Grouping(), Dimensions: []string{"prompt", "tenant"}, Logger: s.Logger})
	var times []time.Duration
	for b.Loop() {
		response, began := httptest.NewRecorder(), time.Now()
		pages.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		if times = append(times, time.Since(began)); response.Code != http.StatusOK {
			b.Errorf("got %d", response.Code)
		}
	}
	store.Close()
	scans, rows := s.reads()
	rows = (rows - rowsBefore) / len(times)
	slices.Sort(times)
	median := times[len(times)/2]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(median.Milliseconds()), "median-ms")
	b.ReportMetric(float64(times[len(times)-1].Milliseconds()), "slowest-ms")
	b.ReportMetric(float64(rows), "rows-read")
	// A phrase that is nowhere is looked for until the search's patience ends.
	if strings.Contains(path, "zeppelin") {
		return
	}
	allowed := slowestAllowed
	if strings.HasPrefix(path, "/compare") {
		allowed = slowestComparison
	} else if strings.HasPrefix(path, "/users/") {
		scans, rows = scansBefore, 0 // it has no index to go by
	}
	if median > allowed || scans > scansBefore || rows > mostRowsRead {
		b.Errorf("%s took %s, made %d sequential scans and read %d rows", path, median, scans-scansBefore, rows)
	}
}

// reads counts the sequential scans of the large tables so far, and the rows
// read of them. A connection reports its share as it ends.
func (s *server) reads() (scans, rows int) {
	s.db.Await(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'collector-evaluator'`, "0")
	s.db.Rows(`SELECT pg_stat_force_next_flush()`)
	_, err := fmt.Sscanf(s.one(`
		SELECT sum(seq_scan), sum(seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes i WHERE i.relid = t.relid))
		FROM pg_stat_user_tables t WHERE relname IN ('turns', 'batches', 'batch_revisions', 'scores')`), "%d|%d", &scans, &rows)
	if err != nil {
		s.t.Fatal(err)
	}
	return scans, rows
}
