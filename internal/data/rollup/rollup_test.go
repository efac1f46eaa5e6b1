package rollup_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// The views work out dimensions in SQL and the rollups in Go, so each checks the other.
func TestRollupsAgreeWithTheViewsAfterEveryChange(t *testing.T) {
	for _, subjects := range []int{3, 1000} {
		t.Run(fmt.Sprint("parts of ", subjects), func(t *testing.T) {
			rollup.SplitAt(t, subjects)
			agreeWithTheViews(t)
		})
	}
}

func agreeWithTheViews(t *testing.T) {
	s, ctx := storetest.Open(t), t.Context()
	pool, random := inner.Of(s.Store), rand.New(rand.NewPCG(1, 2))
	var early, late []apptest.Span
	for i := range 20 {
		for n, span := range apptest.Chat(fmt.Sprint("c", i), 3) {
			span.Start = time.Duration(n*(i%3)*9+n-3*i) * time.Minute // most straddle periods
			spans := []apptest.Span{span}
			if n < 3 && random.IntN(2) == 0 {
				spans = []apptest.Span{span.With("gen_ai.request.model", fmt.Sprint("m", random.IntN(3))), span.Tool(fmt.Sprint("t", random.IntN(2)))}
			}
			if n < 2 {
				early = append(early, spans...)
			} else {
				late = append(late, spans...)
			}
		}
	}
	assign := func(topic string) func() {
		return func() {
			topics := map[string]string{}
			for _, id := range s.Rows(`SELECT id FROM evaluator.batches WHERE conversation_id < 'c4'`) {
				topics[id] = topic
			}
			storetest.Check(t, pool.Write(ctx, func(tx db.Tx) error { return dimensiondb.Assign(ctx, tx, "topic", topics) }))
		}
	}
	sql := func(statement string) func() { return func() { s.Rows(statement) } }
	for i, change := range []func(){
		func() { s.Process(append(early, apptest.Turn("", 1).With("gen_ai.request.model", "alone"))...) },
		func() { s.Process(late...) },
		assign("returns"), assign(""), assign("billing"),
		sql(`UPDATE evaluator.scores SET category = 'long', sample_probability = 0.25, score = 0.125 WHERE metric = 'turn_count' AND conversation_id > 'c2'`),
		sql(`UPDATE evaluator.scores SET category = left(id::text, 1) WHERE metric = 'non_answer' AND id < '80000000-0000-0000-0000-000000000000'`),
		sql(`UPDATE evaluator.scores SET conversation_id = 'a former one' WHERE scope = 'turn' AND category IS NULL`),
		sql(`DELETE FROM evaluator.scores WHERE conversation_id > 'c6'`),
	} {
		change()
		want := s.Rows(`
			SELECT concat_ws(' ', floor(extract(epoch FROM started_at)), metric, score, 1 / sample_probability, (
				SELECT string_agg(key || '=' || (item #>> '{}'), ' ' ORDER BY key || '=' || (item #>> '{}') COLLATE "C")
				FROM jsonb_each(dimensions), jsonb_array_elements('[]' || value) item)) FROM eval.scores`)
		slices.Sort(want)
		for _, when := range []string{"stale", "stored"} {
			if got := results(t, pool); !slices.Equal(got, want) {
				t.Fatalf("change %d, %s: got\n%s\nwant\n%s", i, when, strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
			storetest.Check(t, rollup.Refresh(ctx, pool, 0, 0))
			s.Expect(`SELECT count(*) FROM evaluator.stale_periods`, "0")
		}
	}
	for line, condition := range map[string]string{
		"topic=billing": `dimensions->>'topic' = 'billing'`, "turn_count=long,model=m1": `dimensions->>'turn_count' = 'long' AND dimensions->'model' ? 'm1'`,
		"topic=(none),tool=t0": `NOT dimensions ? 'topic' AND dimensions->'tool' ? 't0'`,
	} {
		storetest.Check(t, pool.Read(ctx, storetest.Project, func(tx db.Reader) error {
			matches, err := filterdb.Select(ctx, tx, storetest.Must(filter.Parse(line)), 0)
			s.Expect(`SELECT nullif(count(*), 0) FROM eval.conversations WHERE `+condition, fmt.Sprint(len(matches)))
			return err
		}))
	}
}

func TestABusyPeriodKeepsWhatExpiresAndLosesWhatIsErased(t *testing.T) {
	rollup.SplitAt(t, 7)
	s, ctx := storetest.Open(t), t.Context()
	pool := inner.Of(s.Store)
	chats := func(from, to int) {
		var spans []apptest.Span
		for i := from; i < to; i++ {
			spans = append(spans, apptest.Chat(fmt.Sprint("c", i), 2)...)
		}
		s.Process(spans...)
		storetest.Check(t, rollup.Refresh(ctx, pool, 0, 0))
	}
	chats(0, 20)
	s.Expect(`SELECT count(DISTINCT period), count(*) > 5, max(subjects) < 10, sum(subjects) FROM evaluator.rollups`, "1|t|t|60")
	each := len(results(t, pool)) / 20
	expect := func(when string, conversations int) {
		t.Helper()
		if got := len(results(t, pool)); got != conversations*each || each == 0 {
			t.Fatalf("%s: %d results, want %d of each of %d conversations", when, got, each, conversations)
		}
	}

	storetest.Check(t, s.Expire(ctx, storage.Retention{Scores: time.Nanosecond}))
	s.Expect(`SELECT count(*) FROM evaluator.scores`, "0")
	chats(20, 30)
	expect("with new chats among those whose scores have expired", 30)

	erased := s.Rows(`SELECT DISTINCT conversation_id FROM evaluator.turns WHERE conversation_id <> 'c7'`)
	storetest.Check(t, pool.Write(ctx, func(tx db.Tx) error {
		err := rollup.Forget(ctx, tx, storetest.Project, erased, nil)
		for _, table := range []string{"scores", "turns"} {
			if err == nil {
				_, err = tx.Exec(ctx, `DELETE FROM evaluator.`+table+` WHERE conversation_id = ANY($1)`, erased)
			}
		}
		return err
	}))
	s.Expect(`SELECT sum(subjects) FROM evaluator.rollups`, "3")
	expect("after an erasure", 1)
	storetest.Check(t, rollup.Refresh(ctx, pool, 0, 0))
	s.Expect(`SELECT part, subjects FROM evaluator.rollups`, "0|3")
	expect("after the next rebuild", 1)
}

func TestScoresThatExpireDuringARebuildAreKept(t *testing.T) {
	s, ctx := storetest.Open(t), t.Context()
	pool := inner.Of(s.Store)
	s.Process(apptest.Chat("c", 2)...)
	storetest.Check(t, rollup.Refresh(ctx, pool, 0, 0))
	want, expired := results(t, pool), make(chan error)
	storetest.Check(t, pool.Write(ctx, func(tx db.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE evaluator.rollups SET data = data`)
		go func() { expired <- s.Expire(ctx, storage.Retention{Scores: time.Nanosecond}) }()
		s.Await(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`, "1")
		return err
	}))
	storetest.Check(t, <-expired)
	s.Rows(`INSERT INTO evaluator.stale_periods (project, period) SELECT project, period FROM evaluator.rollups`)
	if got := results(t, pool); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func results(t *testing.T, pool *db.Pool) (lines []string) {
	storetest.Check(t, pool.Read(t.Context(), storetest.Project, func(tx db.Reader) error {
		traffic := storetest.Must(rollup.Read(t.Context(), tx, filter.Filter{}))
		for s := range traffic.ByConversation() {
			pairs := db.Column(s.Pairs[2:], func(place *int32) string { return traffic.Pairs[*place] })
			for _, r := range s.Results {
				lines = append(lines, strings.TrimSpace(fmt.Sprintln(s.At, traffic.Measures[r.Measure].Metric, r.Score, r.Weight, strings.Join(pairs, " "))))
			}
		}
		return nil
	}))
	slices.Sort(lines)
	return lines
}
