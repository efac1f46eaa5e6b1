package pagedb

import (
	"cmp"
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
)

// ThreadOutcome narrows a search to threads where something went a certain way.
type ThreadOutcome string

// The outcomes to search for.
const (
	ScoreFailed  ThreadOutcome = "failed"
	ScoreError   ThreadOutcome = "error"
	ScoreSkipped ThreadOutcome = "skipped"
	TurnError    ThreadOutcome = "turn_error"
)

// ThreadFilter says which threads to list. An empty field means any.
type ThreadFilter struct {
	Slice
	Metric, MetricVersion, Name string
	Category                    string
	Outcome                     ThreadOutcome
	// ID is a conversation id or a trace id.
	ID string
	// Text is looked for in inputs and outputs, whatever its case.
	Text       string
	WorstFirst bool
}

// threadScan is a filter as SQL over turns or scores, aliased s. Only constants
// are joined into that SQL; values travel in args.
type threadScan struct {
	tx   pgx.Tx
	args pgx.NamedArgs

	// rows is the table, or a part of it that is small enough to sort.
	table, rows string
	// turn and subject name the columns with a row's turn; subject is indexed.
	turn, subject    string
	shortfall, order string
	worstFirst       bool
	// An index answers indexed, whereas matches is tried on each row that is read.
	indexed, matches string
	rowCost          int
	// sorted is how many rows each query sorts.
	sorted int
	// promising selects the tallies that count a row which may match.
	promising string
}

var likeEscapes = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

const (
	inSlice   = `started_at >= @from AND started_at < @to`
	ofResult  = `@metric IN ('', metric) AND @metric_version IN ('', metric_version) AND @name IN ('', name) AND @category IN ('', category)`
	holdsText = `(input ILIKE @text OR output ILIKE @text)`
)

func (r Reader) newThreadScan(ctx context.Context, f ThreadFilter) (*threadScan, error) {
	s := &threadScan{
		tx: r.tx, args: r.sliceArgs(f.Slice), worstFirst: f.WorstFirst, rowCost: 1,
		shortfall: `0::float8`, order: `started_at DESC, id DESC`, indexed: inSlice, matches: `is_current AND ` + ofSliceApp,
	}
	s.args["metric"], s.args["metric_version"], s.args["name"] = f.Metric, f.MetricVersion, f.Name
	s.args["category"] = f.Category
	s.args["id"], s.args["text"] = f.ID, "%"+likeEscapes.Replace(f.Text)+"%"

	ofTurn := ""
	if f.Outcome == TurnError {
		ofTurn += ` AND error IS NOT NULL`
	}
	if f.Text != "" {
		ofTurn, s.rowCost = ofTurn+` AND `+holdsText, costOfText
	}
	if f.WorstFirst || cmp.Or(f.Metric, f.MetricVersion, f.Name, f.Category) != "" || f.Outcome != "" && f.Outcome != TurnError {
		s.overScores(f, ofTurn)
	} else {
		s.overTurns(f, ofTurn)
	}

	switch s.rows = s.table; {
	case f.ID != "":
		const ofTrace = ` FROM evaluator.turns WHERE trace_id = lower(@id) AND project = @project AND is_current`
		s.rows = `(SELECT * FROM ` + s.table + `
			WHERE conversation_id = ANY(@id::text || ARRAY(SELECT DISTINCT conversation_id` + ofTrace + `))
			   OR ` + s.subject + ` = ANY(ARRAY(SELECT id` + ofTrace + `)) OFFSET 0)`
	case f.WorstFirst:
		return s, s.chooseWayToWorst(ctx)
	}
	return s, nil
}

// chooseWayToWorst sorts the scores of the time range if they are few, and otherwise leaves the order to the index.
func (s *threadScan) chooseWayToWorst(ctx context.Context) error {
	const tallies = ` FROM evaluator.score_tallies WHERE ` + sliceHours
	s.args["few"] = fewEnoughToSort
	var stored int
	err := s.tx.QueryRow(ctx, `SELECT coalesce(
		(SELECT n FROM (SELECT sum(stored) OVER (ROWS UNBOUNDED PRECEDING) AS n`+tallies+`) t WHERE n > @few LIMIT 1),
		(SELECT sum(stored)`+tallies+`), 0)::bigint`, s.args).Scan(&stored)
	if stored > fewEnoughToSort {
		s.rowCost += costOfJump
	} else {
		s.rows, s.sorted = `(SELECT * FROM `+s.table+` WHERE `+inSlice+` OFFSET 0)`, stored
	}
	return err
}

func (s *threadScan) overTurns(f ThreadFilter, ofTurn string) {
	s.table, s.turn, s.subject = `evaluator.turns`, `id`, `id`
	s.matches += ofTurn
	counted := `turns`
	if f.Outcome == TurnError {
		counted = `errors`
	}
	s.promising = `evaluator.turn_tallies WHERE ` + counted + ` > 0 AND ` + sliceHours + ` AND ` + ofSliceApp
}

func (s *threadScan) overScores(f ThreadFilter, ofTurn string) {
	s.table, s.turn, s.subject = `evaluator.scores`, `turn_id`, `subject_id`
	s.matches += ` AND ` + ofResult
	counted := `stored`
	switch f.Outcome {
	case ScoreFailed:
		s.matches, counted = s.matches+` AND NOT passed`, `failed`
	case ScoreSkipped:
		s.matches, counted = s.matches+` AND status = 'skipped'`, `skipped`
	case ScoreError:
		s.indexed, counted = s.indexed+` AND status = 'error'`, `errors`
	}
	if f.WorstFirst {
		s.shortfall = `evaluator.shortfall(score, threshold, direction)`
		s.order = s.shortfall + ` DESC, ` + s.order
		s.indexed += ` AND status = 'ok' AND direction IS NOT NULL`
		if f.Metric != "" {
			s.indexed += ` AND metric = @metric`
		}
	}
	if ofTurn != "" {
		s.rowCost *= costOfAThread
		s.matches += ` AND EXISTS (SELECT FROM evaluator.turns
			WHERE (conversation_id = s.conversation_id OR id = s.turn_id) AND project = @project AND is_current` + ofTurn + ` OFFSET 0)`
	}
	s.promising = `evaluator.score_tallies WHERE ` + counted + ` > 0 AND ` + sliceHours + ` AND ` + ofSliceApp + ` AND ` + ofResult
}
