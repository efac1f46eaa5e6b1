package topics

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/redact"
)

// Edit is what a person changes of a topic. It outlasts refits. A nil field stays as it is.
type Edit struct {
	// Name, if empty, goes back to the one that was found.
	Name *string `json:"name"`
	// MergedInto, if empty, undoes a merge.
	MergedInto *string `json:"merged_into"`
}

// Refusal is an edit that cannot be made.
type Refusal struct {
	// Unknown says that there is no such topic.
	Unknown bool
	reason  string
}

func (r *Refusal) Error() string { return r.reason }

func refuse(format string, args ...any) error { return &Refusal{reason: fmt.Sprintf(format, args...)} }

// Editor changes stored topics.
type Editor struct {
	Pool *db.Pool
	// Redactor may be nil.
	Redactor *redact.Redactor
}

type identity struct {
	Number, MergedInto int
	App                string
}

func lookUp(ctx context.Context, tx db.Tx, project, topic string) (identity, error) {
	if topic == Other {
		return identity{}, refuse("other is what fits no topic, and cannot be renamed or merged")
	}
	number, _ := strconv.ParseInt(strings.TrimPrefix(topic, "t"), 10, 32)
	found, err := db.Collect[identity](ctx, tx, `SELECT number, coalesce(merged_into, 0), app FROM evaluator.topics WHERE project = $1 AND number = $2`, project, number)
	if err != nil {
		return identity{}, db.Wrap("find the topic", err)
	} else if len(found) == 0 || topic != id(found[0].Number) {
		return identity{}, &Refusal{true, fmt.Sprintf("there is no topic %.40q: give an id, such as t3", topic)}
	}
	return found[0], nil
}

// Apply makes an edit whole or not at all, and then moves a merged topic's conversations. It is safe to repeat.
func (e Editor) Apply(ctx context.Context, project, topic string, edit Edit) error {
	if edit == (Edit{}) {
		return refuse("give a name, or a topic to merge into")
	}
	var into int
	err := e.Pool.Write(ctx, func(tx db.Tx) error {
		if _, err := tx.Exec(ctx, lockToChange); err != nil {
			return err
		}
		own, err := lookUp(ctx, tx, project, topic)
		if err == nil && edit.Name != nil {
			err = e.rename(ctx, tx, project, own, *edit.Name)
		}
		if err == nil && edit.MergedInto != nil {
			into, err = merge(ctx, tx, project, own, *edit.MergedInto)
		}
		return err
	})
	if into == 0 || err != nil {
		return err
	}
	// A caller who leaves must not leave it half done.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Minute)
	defer cancel()
	return db.Wrap("move the topic's conversations", e.move(ctx, project, topic, id(into)))
}

func (e Editor) rename(ctx context.Context, tx db.Tx, project string, own identity, name string) error {
	name, err := cleanName(name)
	if err != nil {
		return refuse("%v", err)
	}
	_, err = tx.Exec(ctx, `UPDATE evaluator.topics SET given_name = nullif($3, '') WHERE project = $1 AND number = $2`, project, own.Number, e.Redactor.Text(name))
	return db.Wrap("rename the topic", err)
}

// merge keeps both topics in the model, which is why a refit does not part them, and why it can be undone.
func merge(ctx context.Context, tx db.Tx, project string, own identity, target string) (into int, err error) {
	if target != "" {
		other, err := lookUp(ctx, tx, project, target)
		switch into = cmp.Or(other.MergedInto, other.Number); {
		case err != nil:
			return 0, err
		case into == own.Number:
			return 0, refuse("%s and %s are one topic already", id(own.Number), target)
		case other.App != own.App:
			return 0, refuse("%s and %s are topics of different apps", id(own.Number), target)
		case own.MergedInto != 0 && own.MergedInto != into:
			return 0, refuse("%s is merged into %s: undo that first", id(own.Number), id(own.MergedInto))
		}
	}
	_, err = tx.Exec(ctx, `
		WITH merged AS (
			UPDATE evaluator.topics SET merged_into = nullif($4, 0) WHERE project = $1 AND (number = $3 OR merged_into = $3 AND $4 <> 0))
		UPDATE evaluator.topic_models SET revision = revision + 1, changed = changed OR $5 WHERE project = $1 AND app = $2`,
		project, own.App, own.Number, into, into == 0 && own.MergedInto != 0)
	return into, db.Wrap("merge the topic", err)
}

func (e Editor) move(ctx context.Context, project, from, to string) error {
	pair := dimension.Pair(dimension.Topic, from)
	// What a worker holds is passed over, and found again by the next round.
	for pause := time.Duration(0); wait.Sleep(ctx, pause); pause = 100 * time.Millisecond {
		var batches []string
		err := e.Pool.QueryRow(ctx, `SELECT ARRAY(SELECT id::text FROM evaluator.batches WHERE project = $1 AND $2 = ANY(assigned) LIMIT $3)`,
			project, pair, mostRevised).Scan(&batches)
		if len(batches) == 0 || err != nil {
			return err
		}
		for chunk := range slices.Chunk(batches, placedAtOnce) {
			err := e.Pool.Write(ctx, func(tx db.Tx) error {
				values := map[string]string{}
				var batch string
				err := db.Each(ctx, tx, `SELECT id::text FROM evaluator.batches WHERE id = ANY($1::uuid[]) AND $2 = ANY(assigned) FOR NO KEY UPDATE SKIP LOCKED`,
					[]any{chunk, pair}, []any{&batch}, func() error { values[batch] = to; return nil })
				if err != nil {
					return err
				}
				return dimensiondb.Assign(ctx, tx, dimension.Topic, values)
			})
			if err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}
