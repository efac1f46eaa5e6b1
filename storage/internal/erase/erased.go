package erase

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
)

// RecordErasure makes grouping remove whatever it meets of the owner from now on.
func (s Store) RecordErasure(ctx context.Context, owner record.Owner) error {
	_, err := s.pool.Exec(ctx, `INSERT INTO evaluator.erasures (key) VALUES ($1) ON CONFLICT (key) DO UPDATE SET erased_at = now()`, owner)
	return db.Wrap("record an erasure", err)
}

// AnyErasure reports whether anything has ever been erased.
func (t Tx) AnyErasure(ctx context.Context) (found bool, err error) {
	err = t.tx.QueryRow(ctx, `SELECT min(key) IS NOT NULL FROM evaluator.erasures`).Scan(&found)
	return found, db.Wrap("look for erasures", err)
}

// Erasures returns when each of the owners was erased, if it was.
func (t Tx) Erasures(ctx context.Context, owners []record.Owner) (map[record.Owner]time.Time, error) {
	erased := map[record.Owner]time.Time{}
	var owner record.Owner
	var at time.Time
	err := db.Each(ctx, t.tx, `SELECT key, erased_at FROM evaluator.erasures WHERE key = ANY($1)`,
		[]any{owners}, []any{&owner, &at}, func() error { erased[owner] = at; return nil })
	return erased, db.Wrap("read erasures", err)
}

// The conditions on which a row r of spans or logs bears an erased id.
const (
	ofErasedConversation = `EXISTS (SELECT FROM evaluator.erasures WHERE key = r.conversation_key OFFSET 0)`
	ofErasedUser         = `EXISTS (SELECT FROM evaluator.erasures WHERE key = r.user_key AND erased_at >= least(r.started_at, r.received_at) OFFSET 0)`
	// logSpan is the id under which a row of logs is erased.
	logSpan = `coalesce(r.span_id, r.digest::text)`
)

// TouchedByErasure returns those of the traces that have lost spans to an erasure, bear an erased id or refer to an erased span.
func (t Tx) TouchedByErasure(ctx context.Context, keys []record.TraceKey) ([]record.TraceKey, error) {
	const inTrace = ` r WHERE r.trace_id = k.trace_id AND r.project = k.project`
	touched, err := db.Collect[record.TraceKey](ctx, t.tx, `
		SELECT project, trace_id FROM unnest($1::text[], $2::text[]) AS k(project, trace_id)
		WHERE EXISTS (SELECT FROM evaluator.erased_spans`+inTrace+` OFFSET 0)
		   OR EXISTS (SELECT FROM evaluator.span_rows`+inTrace+` AND (`+ofErasedConversation+` OR `+ofErasedUser+` OR `+refersToErased+`) OFFSET 0)
		   OR EXISTS (SELECT FROM evaluator.logs`+inTrace+` AND `+ofErasedConversation+` OFFSET 0)`, db.TraceArgs(keys)...)
	return touched, db.Wrap("look for erased ids", err)
}

// Outline returns the traces' spans, then their log records, then their erased spans, without content.
func (t Tx) Outline(ctx context.Context, keys []record.TraceKey) ([]erasure.Span, error) {
	outline, err := db.Collect[erasure.Span](ctx, t.tx, `
		SELECT r.trace_id, span_id, coalesce(parent_span_id, ''), started_at, ended_at, coalesce(conversation_key, 0),
		       `+ofErasedConversation+` OR `+ofErasedUser+`, `+refersToErased+`, NULL::timestamptz, false, true`+db.OfTraces("all_spans")+`
		UNION ALL
		SELECT r.trace_id, `+logSpan+`, '', received_at, received_at, coalesce(conversation_key, 0),
		       `+ofErasedConversation+`, false, NULL, false, false`+db.OfTraces("logs")+`
		UNION ALL
		SELECT r.trace_id, span_id, '', started_at, ended_at, 0, false, false, erased_at, sealed, false`+db.OfTraces("erased_spans"),
		db.TraceArgs(keys)...)
	return outline, db.Wrap("outline traces", err)
}

// OwnedTurn is whose a turn is, and when it was.
type OwnedTurn struct {
	conversation.SpanRef
	ConversationID, UserID        string
	StartedAt, EndedAt, ArrivedAt time.Time
}

// OwnedTurns returns the current turns rooted in the traces.
func (t Tx) OwnedTurns(ctx context.Context, keys []record.TraceKey) ([]OwnedTurn, error) {
	turns, err := db.Collect[OwnedTurn](ctx, t.tx, `
		SELECT r.trace_id, span_id, coalesce(conversation_id, ''), coalesce(user_id, ''), started_at, ended_at, arrived_at`+
		db.OfTraces("turns")+` WHERE is_current`, db.TraceArgs(keys)...)
	return turns, db.Wrap("read whose turns are stored", err)
}

// TracesOfConversation returns the traces that hold something of it, grouped or not.
func (s Store) TracesOfConversation(ctx context.Context, key record.ConversationKey) ([]record.TraceKey, error) {
	return s.findTraces(ctx, `
		      SELECT project, trace_id FROM evaluator.span_rows WHERE conversation_key = $3 AND project = $1
		UNION SELECT project, trace_id FROM evaluator.logs WHERE conversation_key = $3 AND project = $1
		UNION SELECT project, trace_id FROM evaluator.turns WHERE conversation_id = $2 AND project = $1
		UNION SELECT project, trace_id FROM evaluator.boundaries WHERE conversation_id = $2 AND project = $1 AND trace_id IS NOT NULL`,
		key.Project, key.ID, record.ConversationHash(key))
}

// TracesOfUser returns the traces that hold something of a user, grouped or not. It reads the whole table of turns.
func (s Store) TracesOfUser(ctx context.Context, project, id string) ([]record.TraceKey, error) {
	return s.findTraces(ctx, `
		      SELECT project, trace_id FROM evaluator.span_rows WHERE user_key = $3 AND project = $1
		UNION SELECT project, trace_id FROM evaluator.turns WHERE user_id = $2 AND project = $1`,
		project, id, record.UserOwner(project, id))
}

func (s Store) findTraces(ctx context.Context, query string, args ...any) (keys []record.TraceKey, err error) {
	// The planner costs a Bloom index by correlation, which hashes lack, and would pass it over.
	options := pgx.TxOptions{BeginQuery: `BEGIN READ ONLY; SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off; SET LOCAL jit = off`}
	err = pgx.BeginTxFunc(ctx, s.pool, options, func(tx pgx.Tx) error {
		keys, err = db.Collect[record.TraceKey](ctx, tx, query, args...)
		return err
	})
	return keys, db.Wrap("find what is to be erased", err)
}

// RedactionKey returns the database's own key for placeholders, making it on first use.
func (s Store) RedactionKey(ctx context.Context) (key []byte, err error) {
	err = s.pool.QueryRow(ctx, `
		INSERT INTO evaluator.redaction_key AS r (key) VALUES ($1)
		ON CONFLICT (only_row) DO UPDATE SET key = r.key RETURNING key`, []byte(rand.Text())).Scan(&key)
	return key, db.Wrap("read the redaction key", err)
}
