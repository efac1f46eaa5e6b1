package learn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
)

// keptModels is how many models stay stored, and so how far back a rollback can go.
const keptModels = 10

// Shelf is the stored models of one project for one source. Without a scope, it has those of both.
type Shelf struct {
	Pool    *db.Pool
	Project string
	model.Wish
}

const (
	ofSource = `coalesce(label, '') = @label AND coalesce(from_metric, '') = @metric AND @scope IN ('', scope)`
	onShelf  = `project = @project AND ` + ofSource
	// An erasure is recorded before its rows go, so one that began just before a training may have been too late for it.
	learnedErased = `EXISTS (SELECT FROM evaluator.erasures WHERE key = ANY(owners) AND erased_at > trained_at - interval '10 minutes')`
)

func (s Shelf) args() pgx.NamedArgs {
	return pgx.NamedArgs{"project": s.Project, "label": db.Text(s.Label), "metric": db.Text(s.Metric), "scope": string(s.Scope)}
}

// Stored is a model on a shelf.
type Stored struct {
	ID                string
	Scope             conversation.Scope
	TrainedAt         time.Time
	InUse, RolledBack bool
	Examples          int
	Statistic         string
	Agreement         *float64
}

// List returns the models, the latest first.
func (s Shelf) List(ctx context.Context) ([]Stored, error) {
	list, err := db.Collect[Stored](ctx, s.Pool, `
		SELECT id, scope, trained_at, in_use, rolled_back, examples, statistic, agreement FROM eval.models
		WHERE `+onShelf+` ORDER BY trained_at DESC`, s.args())
	return list, db.Wrap("list models", err)
}

// RollBack takes the latest model out of use, and returns the one before, which now is.
func (s Shelf) RollBack(ctx context.Context) (id string, _ error) {
	err := s.Pool.QueryRow(ctx, `
		WITH latest AS (SELECT id, scope FROM evaluator.models WHERE `+onShelf+` AND NOT rolled_back ORDER BY trained_at DESC LIMIT 1),
		earlier AS (SELECT id FROM evaluator.models WHERE `+onShelf+` AND NOT rolled_back AND scope = (SELECT scope FROM latest) ORDER BY trained_at DESC OFFSET 1 LIMIT 1)
		UPDATE evaluator.models SET rolled_back = true WHERE `+onShelf+` AND id = (SELECT id FROM latest) AND EXISTS (TABLE earlier)
		RETURNING (TABLE earlier)`, s.args()).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", fmt.Errorf("project %s has no earlier model of %s to go back to", s.Project, s.Name())
	}
	return id, db.Wrap("roll a model back", err)
}

// toBeat returns the model that stays in use unless a better one comes, or nil.
func (s Shelf) toBeat(ctx context.Context, textLasts time.Duration) (body []byte, _ error) {
	args := s.args()
	args["lasts"] = db.OrNull(textLasts)
	err := s.Pool.QueryRow(ctx, `
		SELECT (SELECT body FROM evaluator.models
		        WHERE `+onShelf+` AND NOT rolled_back AND NOT `+learnedErased+` AND coalesce(trained_at > now() - @lasts::interval, true)
		        ORDER BY trained_at DESC LIMIT 1)`, args).Scan(&body)
	return body, db.Wrap("read the model in use", err)
}

// put stores a model as the one in use. Unless again is set, it leaves one that was rolled back as it is.
func (s Shelf) put(ctx context.Context, o Outcome, owners []int64, readAt time.Time, again bool) (stored bool, _ error) {
	args := s.args()
	args["id"], args["report"], args["body"] = o.Model, o.Report, o.Trained.Encode()
	args["owners"], args["at"], args["again"], args["kept"] = db.OrNone(owners), readAt, again, keptModels
	err := s.Pool.Write(ctx, func(tx db.Tx) error {
		tag, err := tx.Exec(ctx, `
			INSERT INTO evaluator.models AS m (project, label, from_metric, scope, id, trained_at, report, owners, body)
			VALUES (@project, @label, @metric, @scope, @id, @at, @report, @owners, @body)
			ON CONFLICT (project, label, from_metric, scope, id) DO UPDATE SET trained_at = @at, rolled_back = false WHERE @again OR NOT m.rolled_back`, args)
		if stored = tag.RowsAffected() > 0; err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `
			DELETE FROM evaluator.models WHERE `+onShelf+` AND id IN (
				SELECT id FROM eval.models WHERE `+onShelf+` ORDER BY in_use DESC, trained_at DESC OFFSET @kept)`, args)
		return err
	})
	return stored, db.Wrap("store a model", err)
}

func (s Shelf) forgetErased(ctx context.Context) (int64, error) {
	s.Scope = ""
	tag, err := s.Pool.Exec(ctx, `DELETE FROM evaluator.models WHERE `+onShelf+` AND `+learnedErased, s.args())
	return tag.RowsAffected(), db.Wrap("remove the models that learned from something erased", err)
}
