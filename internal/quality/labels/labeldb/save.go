package labeldb

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

// lock lets one transaction at a time change labels, since two addresses may turn out to mean one
// subject. Its holder waits for no other advisory lock. Grouping takes it only where it meets a label.
func lock(ctx context.Context, tx db.Tx) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, ids.Hash("evaluator.labels"))
	return err
}

func (s Store) write(ctx context.Context, what string, fn func(db.Tx) error) error {
	return db.Wrap(what, s.pool.Write(ctx, func(tx db.Tx) error {
		if err := lock(ctx, tx); err != nil {
			return err
		}
		return fn(tx)
	}))
}

// SaveLabels stores labels. Each replaces any with its name and author on the same
// subject. One about something that was erased is left out.
func (s Store) SaveLabels(ctx context.Context, project string, labels []record.Label) error {
	if len(labels) == 0 {
		return nil
	}
	return s.write(ctx, "store labels", func(tx db.Tx) error {
		// Those that they may replace are bound first.
		var near Changed
		for _, l := range labels {
			near.ConversationIDs = append(near.ConversationIDs, db.Text(l.ConversationID))
			near.Traces = append(near.Traces, record.TraceKey{Project: project, TraceID: l.TraceID})
		}
		earlier, err := near.labels(ctx, tx, `turn_id IS NULL AND NOT hidden`)
		if err != nil {
			return err
		}
		if err := bind(ctx, tx, earlier, nil); err != nil {
			return err
		}
		saved, err := insert(ctx, tx, project, labels)
		if err != nil {
			return err
		}
		return bind(ctx, tx, saved, saved)
	})
}

// insert derives each label's id from its address, unless an earlier label has that id.
func insert(ctx context.Context, tx db.Tx, project string, labels []record.Label) (saved []string, _ error) {
	var batch pgx.Batch
	for _, l := range labels {
		var responseKey *int64
		if l.ResponseID != "" {
			responseKey = &record.NameKeys(project, []string{l.ResponseID})[0]
		}
		owner := record.ConversationHint(record.ConversationKey{Project: project, ID: l.ConversationID + l.ElseConversationID})
		batch.Queue(`
			INSERT INTO evaluator.labels (id, created_at, project, conversation_id, batch_id, turn, trace_id, span_id, name, value, category,
				author, comment, chance, chosen_by, event_at, response_key, else_conversation_id)
			SELECT coalesce((SELECT gen_random_uuid() FROM evaluator.labels WHERE id = $1), $1), clock_timestamp(),
			       $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, CASE WHEN $15 < now() THEN $15 END, $16, $17
			WHERE NOT EXISTS (SELECT FROM evaluator.erasures WHERE key = ANY(ARRAY[$16, $18]::bigint[])) AND NOT EXISTS (
				SELECT FROM evaluator.erased_spans WHERE trace_id = $6 AND span_id = coalesce($7, span_id) AND project = $2)
			RETURNING id::text`,
			ids.Derive("label", project, l.ConversationID, l.BatchID, strconv.Itoa(l.Turn), l.TraceID, l.SpanID, l.Name, l.Author),
			project, text(l.ConversationID), text(l.BatchID), db.OrNull(l.Turn), text(l.TraceID), text(l.SpanID), db.Text(l.Name), l.Value, text(l.Category),
			text(l.Author), text(l.Comment), db.OrNull(l.Chance), text(l.ChosenBy), db.OrNull(l.EventAt), responseKey, text(l.ElseConversationID), owner,
		).Query(appendTo(&saved))
	}
	err := tx.SendBatch(ctx, &batch).Close()
	return saved, err
}

func text(s string) any { return db.OrNull(db.Text(s)) }

// appendTo collects the ids that a statement returns.
func appendTo(ids *[]string) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*ids, err = pgx.AppendRows(*ids, rows, pgx.RowTo[string])
		return err
	}
}

// WithdrawLabel deletes a label, if the project has it.
func (s Store) WithdrawLabel(ctx context.Context, project, id string) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM evaluator.labels WHERE id = $1 AND project = $2`, db.UUID(id), project)
	return db.Wrap("withdraw a label", err)
}

// Hide removes a label so that it can be brought back for a while, or brings it back.
// With an author it takes only theirs. It says whether there was such a label.
func (s Store) Hide(ctx context.Context, project, id string, author *string, hidden bool) (found bool, _ error) {
	err := s.write(ctx, "remove or restore a label", func(tx db.Tx) error {
		tag, err := tx.Exec(ctx, `
			UPDATE evaluator.labels SET hidden = $4, due_at = CASE WHEN $4 THEN `+afterKeeping+` ELSE now() END
			WHERE id = $1 AND project = $2 AND ($3::text IS NULL OR author = $3)`, db.UUID(id), project, author, hidden)
		if found = tag.RowsAffected() > 0; err != nil || !found || hidden {
			return err
		}
		return bind(ctx, tx, []string{id}, []string{id})
	})
	return found, err
}

// Response is the span of a model call, with the id of its response.
type Response struct{ ID, TraceID, SpanID string }

// SaveResponses notes where feedback that names only a response belongs.
func (s Store) SaveResponses(ctx context.Context, project string, responses []Response) error {
	if len(responses) == 0 {
		return nil
	}
	_, err := s.pool.Exec(ctx, `
		INSERT INTO evaluator.responses (project, key, trace_id, span_id)
		SELECT $1, * FROM unnest($2::bigint[], $3::text[], $4::text[]) AS r(key, trace_id, span_id)
		WHERE NOT EXISTS (SELECT FROM evaluator.erased_spans WHERE (trace_id, span_id, project) = (r.trace_id, r.span_id, $1) OFFSET 0)
		ORDER BY trace_id, span_id ON CONFLICT DO NOTHING`,
		project, record.NameKeys(project, db.Column(responses, func(r *Response) string { return r.ID })),
		db.Column(responses, func(r *Response) string { return r.TraceID }), db.Column(responses, func(r *Response) string { return r.SpanID }))
	return db.Wrap("store the ids of responses", err)
}
