package labeldb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// AtRandom is how a review queue chooses when every match of its filter has a chance.
const AtRandom = "random"

// rival is a label that may replace another, or be replaced.
type rival struct {
	ID string
	// Place is equal where name, author and subject are. Without a subject, the address stands in for it.
	Place, Address string
	// Says is equal where value, category and comment are.
	Says     string
	Chance   *float64
	ChosenBy string
}

// replace leaves one label in the place of each of these, and hides the others.
func replace(ctx context.Context, tx db.Tx, labels []string) error {
	if len(labels) == 0 {
		return nil
	}
	rivals, err := db.Collect[rival](ctx, tx, `
		SELECT l.id::text, ROW(l.project, l.name, l.author, CASE
			WHEN l.turn_id IS NULL THEN address
			WHEN l.conversation_id IS NULL OR l.turn IS NOT NULL THEN l.turn_id::text
			ELSE coalesce((SELECT ROW(conversation_id, batch_id)::text FROM evaluator.turns WHERE id = l.turn_id AND is_current), l.id::text) END)::text,
			address, ROW(value, category, comment)::text, chance, coalesce(chosen_by, '')
		FROM evaluator.labels l, LATERAL (SELECT ROW(conversation_id, batch_id, turn, trace_id, span_id, response_key)::text AS address) a
		WHERE NOT hidden AND id = ANY($1::uuid[] || ARRAY(
			SELECT o.id FROM (SELECT DISTINCT project, name, author, conversation_id, trace_id, turn_id FROM evaluator.labels WHERE id = ANY($1::uuid[])) l,
			LATERAL (SELECT id, project, name, author FROM `+atSameAddress+`
			         UNION ALL SELECT id, project, name, author FROM evaluator.labels WHERE turn_id = l.turn_id OFFSET 0) o
			WHERE (o.project, o.name, o.author) IS NOT DISTINCT FROM (l.project, l.name, l.author)))
		ORDER BY coalesce(event_at, created_at), created_at, id`, labels)
	if err != nil {
		return err
	}
	places := map[string][]rival{}
	for _, r := range rivals {
		places[r.Place] = append(places[r.Place], r)
	}
	given := setOf(labels)
	var batch pgx.Batch
	for _, all := range places {
		// Where two sittings were joined, each keeps its label until the author gives another.
		if len(all) > 1 && slices.ContainsFunc(all, func(r rival) bool { return given[r.ID] }) {
			keepOne(&batch, all)
		}
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// keepOne keeps the last word of some labels, which come oldest first. Saying the same again changes nothing.
func keepOne(batch *pgx.Batch, all []rival) {
	kept := all[slices.IndexFunc(all, func(r rival) bool { return r.Says == all[len(all)-1].Says })]
	id, chosen := kept.ID, kept
	for _, r := range all {
		// The subject was chosen for review once, however the answer is corrected later.
		if r.Chance != nil && (chosen.Chance == nil || r.ChosenBy == AtRandom && chosen.ChosenBy != AtRandom) {
			chosen = r
		}
		if r.ID == kept.ID {
			continue
		}
		// A correction takes over the id of the label at its address.
		yields := r.ID == all[0].ID && r.Address == kept.Address
		if yields {
			id = r.ID
		}
		batch.Queue(`UPDATE evaluator.labels SET hidden = true, due_at = `+afterKeeping+`, id = CASE WHEN $2 THEN gen_random_uuid() ELSE id END WHERE id = $1`, r.ID, yields)
	}
	batch.Queue(`UPDATE evaluator.labels SET id = $2, chance = $3, chosen_by = $4 WHERE id = $1`, kept.ID, id, chosen.Chance, db.OrNull(chosen.ChosenBy))
}
