package storage_test

import (
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestEachAgeRemovesItsOwnPart(t *testing.T) {
	t.Parallel()
	const left = `SELECT (SELECT count(*) FROM eval.spans), count(*), count(*) FILTER (WHERE input <> ''), (SELECT count(*) FROM eval.scores) FROM eval.turns`
	const now = time.Nanosecond
	for retention, want := range map[storage.Retention]string{
		{Spans: time.Hour, Transcripts: time.Hour, Scores: time.Hour}: "3|2|2|3",
		{Spans: now}:       "0|2|2|3",
		{Transcripts: now}: "3|2|0|3",
		{Scores: now}:      "3|2|2|0",
		{Spans: now, Transcripts: now, Scores: now}: "0|0|0|0",
	} {
		s := storetest.Open(t)
		s.Process(apptest.Chat("c", 2)...)
		storetest.Check(t, s.Expire(t.Context(), retention))
		s.Expect(left, want)
	}
}

func TestTrendsOutliveTheirScoresAndCountThemOnce(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Process(apptest.Chat("c", 2)...)
	const trends = `SELECT d.*, (SELECT sum(turns) FROM evaluator.turn_tallies) FROM eval.daily d ORDER BY day, metric`
	before := s.Rows(trends)
	storetest.Check(t, s.Expire(t.Context(), storage.Retention{Scores: time.Nanosecond}))
	s.Expect(trends, before...)

	metrics := storetest.Metrics("non_answer")
	listed := storetest.Must(s.ListSubjects(t.Context(), conversation.ScopeTurn, storage.Selection{Project: storetest.Project}, storage.Listed{}, 10))
	backfill := &evaluator.Backfill{Run: 1, Tallies: []evaluator.Tally{{Metric: metrics[0]}}}
	storetest.Must(s.Evaluator(evaluator.Settings{Metrics: metrics}).BackfillPage(t.Context(), backfill, conversation.ScopeTurn, listed))
	s.Expect(`SELECT count(*) FROM eval.scores`, "2")
	s.Expect(trends, before...)

	storetest.Check(t, s.Expire(t.Context(), storage.Retention{Spans: time.Nanosecond, Transcripts: time.Nanosecond, Scores: time.Nanosecond}))
	storetest.Check(t, s.CompactTallies(t.Context()))
	s.Expect(trends, before...)
}
