package erase

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/turnrow"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/redact"
	"github.com/collector-evaluator/collector-evaluator/internal/spans"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// A text shorter than minCopy turns up anywhere, and so may one shorter than minOwn.
const minCopy, minOwn = 8, 20

// findTexts leaves out what others have said of their own accord: all of a message, or a short or earlier part of one.
func (c *sharedConversation) findTexts(ctx context.Context, tx db.Tx, found []conversation.Turn) error {
	const inConversation = ` FROM evaluator.turns WHERE conversation_id = $2 AND project = $1`
	texts, err := db.Collect[struct{ Text string }](ctx, tx, `
		SELECT DISTINCT text FROM (
			SELECT input, output, started_at`+inConversation+` AND user_id = $3
			UNION ALL SELECT * FROM unnest($4::text[], $5::text[], $6::timestamptz[])) own, unnest(ARRAY[own.input, own.output]) AS text
		WHERE length(text) >= $7 AND NOT EXISTS (
			SELECT`+inConversation+` AND user_id IS DISTINCT FROM $3 AND (text IN (input, output)
			   OR strpos(input, text) + strpos(output, text) > 0 AND (length(text) < $8 OR started_at < own.started_at)))`,
		c.key.Project, c.key.ID, c.userID,
		db.Column(found, func(t *conversation.Turn) string { return t.Input }),
		db.Column(found, func(t *conversation.Turn) string { return t.Output }),
		db.Column(found, func(t *conversation.Turn) time.Time { return t.StartedAt }), minCopy, minOwn)
	settings := redact.Settings{IDs: c.Grouping.Keys.IDAttributes()}
	for i := 0; i < len(texts) && err == nil; i++ {
		var pattern redact.Pattern
		pattern, err = redact.NewPattern("erased", regexp.QuoteMeta(texts[i].Text))
		settings.Patterns = append(settings.Patterns, pattern)
	}
	if len(texts) > 0 {
		c.copies = redact.New(settings)
	}
	return db.Wrap("find a user's text", err)
}

// removeCopies replaces the user's text in the conversation's traces, other than their own, and in the others' turns.
func (c *sharedConversation) removeCopies(ctx context.Context, own []record.TraceKey) (storage.Erased, error) {
	traces, err := c.Store.TracesOfConversation(ctx, c.key)
	if err != nil {
		return storage.Erased{}, err
	}
	return c.removeCopiesIn(ctx, slices.DeleteFunc(traces, func(key record.TraceKey) bool { return slices.Contains(own, key) }))
}

func (c *sharedConversation) removeCopiesIn(ctx context.Context, traces []record.TraceKey) (erased storage.Erased, err error) {
	if c.copies == nil {
		return erased, nil
	}
	for chunk := range slices.Chunk(traces, tracesAtOnce) {
		err := c.write(ctx, func(tx *storage.Tx) error {
			if err := cmp.Or(tx.LockTraces(ctx, chunk...), spans.Lock(ctx, inner.Of(tx))); err != nil {
				return err
			}
			changed, err := spans.Rewrite(ctx, inner.Of(tx), chunk, func(_ conversation.SpanRef, single ptrace.Traces) spans.Fate {
				before, _ := new(ptrace.ProtoMarshaler).MarshalTraces(single) // protobuf encodes any span
				c.copies.Traces(single)
				if after, _ := new(ptrace.ProtoMarshaler).MarshalTraces(single); bytes.Equal(before, after) {
					return spans.Kept
				}
				return spans.Changed
			})
			if err != nil {
				return err
			}
			if err := spans.RewriteLogs(ctx, inner.Of(tx), chunk, c.copies.Logs); err != nil {
				return err
			}
			turns, err := c.removeCopiesInTurns(ctx, tx, chunk)
			erased.Copies += changed + turns
			return err
		})
		if err != nil {
			return erased, err
		}
	}
	return erased, nil
}

// removeCopiesInTurns also removes the reasons of the scores that may quote a copy.
func (c *sharedConversation) removeCopiesInTurns(ctx context.Context, tx *storage.Tx, traces []record.TraceKey) (changed int64, err error) {
	var statements pgx.Batch
	var periods []time.Time
	var period time.Time
	var scanner turnrow.Scanner
	err = db.Each(ctx, inner.Of(tx), `SELECT `+turnrow.Period+`, `+turnrow.Summary+`, `+turnrow.Content+` FROM (SELECT r.*`+db.OfTraces("turns")+`) t`,
		db.TraceArgs(traces), append([]any{&period}, scanner.Whole()...), func() error {
			before := scanner.Take()
			t := c.copies.Batch(conversation.Batch{Turns: []conversation.Turn{before}}).Turns[0]
			args := []any{t.ID, t.Revision, t.Input, t.Output, db.OrNull(t.Error), db.OrNull(t.SystemPrompt), db.OrNone(t.Context)}
			was, _ := json.Marshal(before) // it was read from JSON
			if is, _ := json.Marshal(t); bytes.Equal(was, is) {
				return nil
			}
			for _, v := range []any{t.ToolCalls, t.Tools, t.Metadata, t.Messages, t.Attributes} {
				encoded, _ := db.JSONB(v)
				args = append(args, encoded)
			}
			root, err := record.PackSpans(t.Root)
			changed, periods = changed+1, append(periods, period)
			statements.Queue(`
				UPDATE evaluator.turns SET input = $3, output = $4, error = $5, system_prompt = $6, context = $7, tool_calls = $8, own_tools = $9,
					metadata = $10, messages = $11, attributes = $12, system_prompt_id = NULL, tools_id = NULL
				WHERE id = $1 AND revision = $2`, args...)
			statements.Queue(`
				UPDATE evaluator.scores SET reason = NULL, details = NULL
				WHERE conversation_id = $2 AND project = $1 AND (eval_span IS NOT NULL OR left_out = 'filtered' OR status = 'error')
				  AND (reason IS NOT NULL OR details IS NOT NULL) AND position($3 IN links) > 0`,
				c.key.Project, t.ConversationID, root)
			return err
		})
	if changed == 0 || err != nil {
		return 0, db.Wrap("find copies of a user's text", err)
	}
	// A judge's saved answers may quote a copy too.
	statements.Queue(`DELETE FROM evaluator.answers WHERE conversation_id = $2 AND project = $1`, c.key.Project, c.key.ID)
	if err := cmp.Or(tx.LockConversations(ctx, c.key), inner.Of(tx).SendBatch(ctx, &statements).Close()); err != nil {
		return 0, db.Wrap("remove copies of a user's text", err)
	}
	return changed, turnrow.RemoveUnusedTexts(ctx, inner.Of(tx), slices.CompactFunc(periods, time.Time.Equal))
}
