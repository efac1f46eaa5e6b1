package released

import (
	"maps"
	"slices"
	"testing"
)

// mayStayEmpty gives the reason why the scenario need not fill a table.
var mayStayEmpty = map[string]string{
	"evaluator.spans":                   "only the first release wrote it, and the upgrade test erases from it",
	"evaluator.retention_marks":         "it holds only times",
	"evaluator.sessions":                "it holds only hashes of random cookies, and times",
	"evaluator.redaction_key":           "one random key; with redaction on, the person's id could not be searched for",
	"evaluator_jobs.river_notification": "River does not use it on Postgres, which has NOTIFY",
}

func TestErasureReachesEveryTable(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	for _, step := range scenarioSteps {
		step(s)
	}
	before := tablesOf(s.DB)
	ids := s.Rows(`SELECT id FROM eval.turns UNION SELECT id FROM eval.labels UNION SELECT id FROM evaluator.batches`)
	scoreIDs := s.Rows(`SELECT id FROM eval.score_history`)
	traceIDs := s.Rows(`SELECT DISTINCT trace_id FROM eval.spans`)

	succeeded(t, s.Run(s.erase...))

	after := tablesOf(s.DB)
	for _, table := range slices.Sorted(maps.Keys(after)) {
		if before[table]+after[table] == "" && mayStayEmpty[table] == "" {
			t.Errorf("the scenario leaves %s empty: add a step to scenarioSteps that fills it, or a reason to mayStayEmpty", table)
		}
	}
	expectNowhere(t, after, append(ids, private)...)
	// Ingest knows a re-sent span by its ids.
	expectNowhere(t, without(after, "evaluator.erased_spans"), traceIDs...)
	// An export job lists scores by id, and sends those that are still there.
	expectNowhere(t, without(after, "evaluator_jobs.river_job"), scoreIDs...)
}

func without(tables map[string]string, name string) map[string]string {
	tables = maps.Clone(tables)
	delete(tables, name)
	return tables
}
