package apptest

// CountTurns is a config with a metric for each scope and no judge.
const CountTurns = "metrics: [{type: turn_count}, {type: non_answer}]\n"

const (
	// BatchRows lists every batch.
	BatchRows = `SELECT state, closed_by, revision, turn_count, flags FROM eval.conversations ORDER BY started_at, batch_id`
	// CountRows lists every result of turn_count, current or not.
	CountRows = `SELECT revision, status, score, is_current FROM eval.score_history WHERE metric = 'turn_count' ORDER BY started_at, revision`
	// OurSessions follows a SELECT list, to read about the program's connections.
	OurSessions = ` FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'collector-evaluator'`
	// EverythingStored gives one row, which changes if anything is stored.
	EverythingStored = `SELECT (SELECT count(*) FROM eval.spans), (SELECT count(*) FROM evaluator.turns), (SELECT count(*) FROM evaluator.logs),
	(SELECT count(*) FROM evaluator.boundaries), (SELECT sum(revision) FROM eval.conversations), (SELECT count(*) FROM eval.score_history)`
)
