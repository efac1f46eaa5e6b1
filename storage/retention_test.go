package storage_test

import (
	"testing"
	"time"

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
