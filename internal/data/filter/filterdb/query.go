// Package filterdb turns a filter into SQL, and selects the conversations that match it.
package filterdb

import (
	"cmp"
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Conditions that suit the tallies as well as their tables. OfApp reads names as the tallies hold them.
const (
	OfApp = `project = @project AND @app IN ('', coalesce(left(app, 200), '(none)'))
		AND @version IN ('', coalesce(left(app_version, 200), '(none)'))`
	OfResult = `@metric IN ('', metric) AND @metric_version IN ('', metric_version) AND @name IN ('', name)`
)

// InTime is the condition on when a turn or a score's subject started.
const InTime = `started_at >= @from AND started_at < @to`

// Query is a filter as SQL. A conversation matches if one of its rows does:
// a score if the filter speaks of scores, and otherwise a turn. Only constants
// are joined into the SQL; values travel in Args.
type Query struct {
	Args pgx.NamedArgs
	// Table holds the rows. Rows is that, or for an id the few rows that have it.
	Table, Rows            string
	OverScores, WorstFirst bool
	// Turn and Subject name the columns with a row's turn. Subject is indexed.
	Turn, Subject string
	// Shortfall orders the rows, and is 0 unless the worst come first.
	Shortfall string
	// An index answers Indexed, whereas Matches is tried on each row that is read.
	Indexed, Matches string
	// OfTurn is what the filter asks of a turn, or empty. For scores it is not
	// in Matches: see HasTurn.
	OfTurn string
	// Traced are the turns of the trace that the filter names.
	Traced []Traced
	// pairs are the dimensions asked for, other than app and version.
	pairs []string
}

// Compile returns the Query of a filter, at the reader's moment.
func Compile(ctx context.Context, tx db.Reader, f filter.Filter) (*Query, error) {
	from, to, err := f.Bounds(tx.Now)
	if err != nil {
		return nil, err
	}
	q := &Query{
		Table: `evaluator.turns`, Turn: `id`, Subject: `id`, Shortfall: `0::float8`, Indexed: InTime, Matches: `is_current AND ` + OfApp,
		Args: pgx.NamedArgs{
			"project": tx.Project, "from": from, "to": to, "app": f.App, "version": f.Version,
			"metric": f.Metric, "metric_version": f.MetricVersion, "name": f.Name,
		},
	}
	byID, err := q.resolveID(ctx, tx, &f)
	if err != nil {
		return nil, err
	}
	if q.WorstFirst, err = hasWorst(ctx, tx, f); err != nil {
		return nil, err
	}
	q.askOfTurn(f)
	q.askOfDimensions(f)
	if q.OverScores = q.WorstFirst || cmp.Or(f.Metric, f.MetricVersion, f.Name) != "" || f.Show != "" && f.Show != filter.TurnError; q.OverScores {
		q.askOfScore(f)
	} else {
		q.Matches += q.OfTurn
	}
	if q.Rows = q.Table; byID {
		q.Rows = `(SELECT * FROM ` + q.Table + ` WHERE conversation_id = ANY(@named) OR ` + q.Subject + ` = ANY(@traced::uuid[]) OFFSET 0)`
	}
	return q, nil
}

// resolveID finds what the filter's id stands for. One that is of no
// conversation or trace is a user's, and a phrase may be a trace id too.
func (q *Query) resolveID(ctx context.Context, tx db.Reader, f *filter.Filter) (byID bool, err error) {
	if q.Traced, err = TurnsOfTrace(ctx, tx, strings.ToLower(cmp.Or(f.ID, f.Text))); err != nil {
		return false, err
	}
	named := db.Column(q.Traced, func(t *Traced) string { return t.ConversationID })
	q.Args["named"], q.Args["traced"] = append(named, f.ID), db.Column(q.Traced, func(t *Traced) string { return t.TurnID })
	if len(q.Traced) > 0 && f.ID == "" {
		f.Text = ""
	}
	if len(q.Traced) > 0 || f.ID == "" || f.User != "" {
		return len(q.Traced) > 0 || f.ID != "", nil
	}
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM evaluator.batches WHERE conversation_id = $2 AND project = $1)
		OR EXISTS (SELECT FROM evaluator.scores WHERE conversation_id = $2 AND project = $1)`, tx.Project, f.ID).Scan(&byID)
	if !byID {
		f.User = f.ID
	}
	return byID, db.Wrap("look up an id", err)
}

// hasWorst says whether the worst come first. What has no score, or no bad end, has no worst.
func hasWorst(ctx context.Context, tx db.Reader, f filter.Filter) (has bool, err error) {
	if has = f.Sort == filter.Worst && f.Show != filter.ScoreError && f.Show != filter.ScoreSkipped; has && f.Metric != "" {
		err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM evaluator.score_tallies WHERE project = $1 AND metric = $2 AND direction <> '')`,
			tx.Project, f.Metric).Scan(&has)
	}
	return has, db.Wrap("look up a metric's direction", err)
}

func (q *Query) askOfTurn(f filter.Filter) {
	if f.Show == filter.TurnError {
		q.OfTurn += ` AND error IS NOT NULL`
	}
	if f.User != "" {
		q.OfTurn, q.Args["user"] = q.OfTurn+` AND user_id = @user`, f.User
	}
	if f.Text != "" {
		q.OfTurn += ` AND (input ~ @pattern OR output ~ @pattern OR lower(@text) IN (lower(user_id), lower(conversation_id)))`
		q.Args["pattern"], q.Args["text"] = filter.Pattern(f.Text), f.Text
	}
}

func (q *Query) askOfScore(f filter.Filter) {
	q.Table, q.Turn, q.Subject = `evaluator.scores`, `turn_id`, `subject_id`
	q.Matches += ` AND ` + OfResult
	switch f.Show {
	case filter.ScoreFailed:
		q.Matches += ` AND NOT passed`
	case filter.ScoreSkipped:
		q.Matches += ` AND status = 'skipped'`
	case filter.ScoreError:
		q.Indexed += ` AND status = 'error'`
	}
	if q.WorstFirst {
		q.Shortfall = `evaluator.shortfall(score, threshold, direction)`
		q.Indexed += ` AND status = 'ok' AND direction IS NOT NULL`
		if f.Metric != "" {
			q.Indexed += ` AND metric = @metric`
		}
	}
}

// HasTurn returns the rest of the filter, as a condition on a conversation id
// or, where that is NULL, a turn id. It reads text, so ask it once of a
// conversation and not of each score.
func (q *Query) HasTurn(conversation, turn string) string {
	return q.hasTurn(conversation, turn) + q.HasPairs(conversation, turn, `batch_id`)
}

func (q *Query) hasTurn(conversation, turn string) string {
	if !q.OverScores || q.OfTurn == "" {
		return `true`
	}
	return `EXISTS (SELECT FROM evaluator.turns WHERE (conversation_id = ` + conversation + ` OR id = ` + turn + `)
		AND project = @project AND is_current` + q.OfTurn + ` OFFSET 0)`
}
