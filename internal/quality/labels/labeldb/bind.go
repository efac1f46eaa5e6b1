package labeldb

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// bind puts each of the labels on its turn, if that is known, and has it replace
// those before it. Fresh are those among them that are new. The caller holds the lock.
func bind(ctx context.Context, tx db.Tx, labels, fresh []string) error {
	if len(labels) == 0 {
		return nil
	}
	var freed []string
	var batch pgx.Batch
	batch.Queue(addressByResponse, labels)
	batch.Queue(followRetired, labels)
	batch.Queue(freeEarly, labels).Query(appendTo(&freed))
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	placed, err := place(ctx, tx, slices.Concat(labels, freed), fresh)
	if err != nil {
		return err
	}
	return replace(ctx, tx, slices.Concat(fresh, freed, placed))
}

const addressByResponse = `
	UPDATE evaluator.labels l SET response_key = NULL, (trace_id, span_id) = (
		SELECT trace_id, span_id FROM evaluator.responses WHERE key = l.response_key AND project = l.project ORDER BY received_at DESC LIMIT 1)
	WHERE id = ANY($1::uuid[]) AND response_key IS NOT NULL
	  AND EXISTS (SELECT FROM evaluator.responses WHERE key = l.response_key AND project = l.project OFFSET 0)`

// turnsAround selects the current turns of trace s, and of the traces that were grouped with it.
const turnsAround = `
	SELECT t.id, t.trace_id, t.batch_id, t.started_at, t.ended_at FROM (
		WITH RECURSIVE linked (trace_id) AS (
			SELECT s.trace_id
			UNION
			SELECT other.trace_id FROM linked,
			LATERAL (SELECT key FROM evaluator.links WHERE trace_id = linked.trace_id AND project = s.project OFFSET 0) own,
			LATERAL (SELECT trace_id FROM evaluator.links WHERE key = own.key AND project = s.project OFFSET 0) other)
		TABLE linked LIMIT 100) k,
	LATERAL (SELECT * FROM evaluator.turns WHERE trace_id = k.trace_id AND project = s.project AND is_current OFFSET 0) t`

// holdsIt is true of such a turn t if it ran at the same time as s, or is the only one in its trace.
const holdsIt = `(t.started_at <= s.ended_at AND t.ended_at >= s.started_at OR t.trace_id = s.trace_id AND NOT EXISTS (
	SELECT FROM evaluator.turns WHERE trace_id = s.trace_id AND project = s.project AND is_current AND id <> t.id OFFSET 0))`

// A late root retires the turn that was formed without it. The label goes to the
// turn that took its place. For a label on a batch, any other of its turns will do.
const followRetired = `
	UPDATE evaluator.labels l SET turn_id = coalesce((
		SELECT t.id FROM (SELECT * FROM evaluator.turns WHERE id = l.turn_id ORDER BY revision DESC LIMIT 1) s, LATERAL (
			SELECT id, started_at, ended_at FROM (` + turnsAround + `) t WHERE ` + holdsIt + `
			UNION ALL
			SELECT id, started_at, ended_at FROM evaluator.turns
			WHERE l.conversation_id IS NOT NULL AND l.turn IS NULL AND (conversation_id, batch_id, project) = (s.conversation_id, s.batch_id, s.project) AND is_current) t
		ORDER BY least(t.ended_at, s.ended_at) - greatest(t.started_at, s.started_at) DESC LIMIT 1), turn_id)
	WHERE id = ANY($1::uuid[]) AND turn_id IS NOT NULL AND NOT EXISTS (SELECT FROM evaluator.turns WHERE id = l.turn_id AND is_current OFFSET 0)`

// mayMove is true of a recent label whose address means "the latest".
const mayMove = `(batch_id IS NULL AND span_id IS NULL AND created_at > now() - interval '10 minutes')`

// sameSender is true of the other labels o with the name, author and address of l.
const sameSender = `(o.conversation_id = l.conversation_id OR o.trace_id = l.trace_id) AND o.id <> l.id
	AND (o.project || '', o.name || '', o.author, o.turn) IS NOT DISTINCT FROM (l.project, l.name, l.author, l.turn)`

// A thumb can outrun the span of the reply that it is about, and so land on an earlier sitting.
// When that span comes, the label is freed, and what it replaced comes back. It stays if
// a later label already stands for the new sitting.
const freeEarly = `
	WITH freed AS (
		UPDATE evaluator.labels l SET turn_id = NULL, hidden = false, due_at = now()
		WHERE id = ANY($1::uuid[]) AND turn_id IS NOT NULL AND ` + mayMove + ` AND EXISTS (
			SELECT FROM (SELECT * FROM evaluator.turns WHERE id = l.turn_id AND is_current OFFSET 0) was,
			            (SELECT * FROM evaluator.turns WHERE id = (SELECT turn_id FROM evaluator.addressed_turns WHERE label_id = l.id) AND is_current OFFSET 0) t
			WHERE t.started_at > was.started_at AND (l.trace_id IS NOT NULL OR t.batch_id <> was.batch_id) AND t.arrived_at > l.created_at
			  AND coalesce(l.event_at, l.created_at) - t.ended_at BETWEEN '0' AND '30 seconds'
			  AND NOT EXISTS (SELECT FROM ` + atSameAddress + ` WHERE ` + sameSender + ` AND o.created_at > l.created_at AND o.turn_id IS DISTINCT FROM l.turn_id))
		RETURNING *),
	restored AS (
		UPDATE evaluator.labels SET hidden = false, due_at = now() WHERE id <> ALL(ARRAY(SELECT id FROM freed)) AND id = ANY(ARRAY(
			SELECT o.id FROM freed l, LATERAL ` + atSameAddress + ` WHERE ` + sameSender + ` AND o.hidden AND o.due_at >= l.created_at + ` + keptFor + `))
		RETURNING id)
	SELECT id::text FROM freed UNION SELECT id::text FROM restored`

const atSameAddress = `(SELECT * FROM evaluator.labels WHERE conversation_id = l.conversation_id
	UNION ALL SELECT * FROM evaluator.labels WHERE trace_id = l.trace_id OFFSET 0) o`

// A span below a turn's root belongs to that turn.
const turnAbove = `
	WITH RECURSIVE up (span_id) AS (
		SELECT l.span_id
		UNION
		SELECT (SELECT parent_span_id FROM eval.spans WHERE trace_id = l.trace_id AND span_id = up.span_id AND project = l.project LIMIT 1) FROM up WHERE span_id IS NOT NULL)
	SELECT t.id FROM up, LATERAL (
		SELECT id FROM evaluator.turns WHERE trace_id = l.trace_id AND span_id = up.span_id AND project = l.project AND is_current OFFSET 0) t LIMIT 1`

// Any other span, or a trace without a root, goes by its time.
const turnBeside = `
	SELECT t.id FROM (
		SELECT l.project, l.trace_id, min(started_at) AS started_at, max(ended_at) AS ended_at FROM eval.spans
		WHERE trace_id = l.trace_id AND span_id = coalesce(l.span_id, span_id) AND project = l.project HAVING count(*) > 0) s,
	LATERAL (` + turnsAround + `) t WHERE ` + holdsIt + `
	ORDER BY t.trace_id = s.trace_id DESC, t.started_at <= coalesce(l.event_at, l.created_at) DESC, t.started_at DESC LIMIT 1`

// How long feedback from telemetry waits for its span before it goes to its
// conversation, and for its response before it is dropped for want of any address.
const (
	spanWait     = time.Minute
	responseWait = 10 * time.Minute
)

// candidate is a label with the turn that its address gives, if it has none yet.
type candidate struct {
	ID, Project, ConversationID, TraceID, ElseConversationID string
	CreatedAt                                                time.Time
	// Latest says that its address means the latest batch or turn, and ByPosition that it counts turns.
	Latest, ByPosition        bool
	Bound, Withdraws          bool
	AwaitsResponse, SpanKnown bool
	TurnID                    *string
	// ByTime says that the turn is only the one that ran beside its span. CameFirst says that the label came before the turn.
	ByTime, CameFirst bool
}

// waits says whether spans in the queue, the first of them since then, may give the label another turn.
func (c *candidate) waits(queuedSince time.Time) bool {
	return c.Latest && !queuedSince.After(c.CreatedAt) || c.ByPosition && c.CameFirst || c.ByTime
}

// place binds the labels whose turns are known, returns them, and sets when the others are due again.
func place(ctx context.Context, tx db.Tx, labels, fresh []string) (placed []string, _ error) {
	candidates, err := db.Collect[candidate](ctx, tx, `
		SELECT l.id::text, l.project, coalesce(l.conversation_id, ''), coalesce(l.trace_id, ''), coalesce(l.else_conversation_id, ''), l.created_at,
		       l.batch_id IS NULL AND l.span_id IS NULL, l.turn IS NOT NULL, l.turn_id IS NOT NULL, l.value IS NULL AND l.category IS NULL,
		       l.response_key IS NOT NULL,
		       l.else_conversation_id IS NOT NULL AND EXISTS (SELECT FROM eval.spans WHERE trace_id = l.trace_id AND span_id = l.span_id AND project = l.project OFFSET 0),
		       found.id::text, sure.id IS NULL,
		       coalesce((SELECT arrived_at > l.created_at FROM evaluator.turns WHERE id = found.id AND is_current), false)
		FROM (SELECT * FROM evaluator.labels WHERE id = ANY($1::uuid[]) AND NOT hidden OFFSET 0) l,
		LATERAL (SELECT coalesce(l.turn_id, (SELECT turn_id FROM evaluator.addressed_turns WHERE label_id = l.id),
		                         CASE WHEN l.span_id IS NOT NULL THEN (`+turnAbove+`) END) AS id OFFSET 0) sure,
		LATERAL (SELECT coalesce(sure.id, CASE WHEN l.trace_id IS NOT NULL THEN (`+turnBeside+`) END) AS id OFFSET 0) found`, labels)
	if err != nil {
		return nil, err
	}
	queuedSince, err := queued(ctx, tx, candidates)
	if err != nil {
		return nil, err
	}
	isFresh := setOf(fresh)
	var batch pgx.Batch
	for _, c := range candidates {
		since, isQueued := queuedSince(&c)
		age := tx.Now.Sub(c.CreatedAt)
		var turnID *string
		if !c.Bound && c.TurnID != nil && (!isQueued || !c.waits(since)) {
			turnID, placed = c.TurnID, append(placed, c.ID)
		}
		adrift := c.TurnID == nil && !isQueued
		var due *time.Time
		switch {
		case adrift && c.ElseConversationID != "" && (c.SpanKnown && !c.AwaitsResponse || age > spanWait):
			batch.Queue(`UPDATE evaluator.labels SET conversation_id = else_conversation_id, else_conversation_id = NULL,
				trace_id = NULL, span_id = NULL, response_key = NULL, due_at = now() WHERE id = $1`, c.ID)
			continue
		case c.AwaitsResponse && c.TraceID == "" && age > responseWait, c.Withdraws && c.Bound && age > responseWait:
			batch.Queue(`DELETE FROM evaluator.labels WHERE id = $1`, c.ID)
			continue
		// A round of grouping that is under way has not seen the label, and cannot be seen from here.
		case isQueued, adrift && (isFresh[c.ID] || c.ElseConversationID != "" || c.AwaitsResponse && age <= responseWait), c.Withdraws && c.TurnID != nil:
			due = new(tx.Now.Add(time.Second + min(max(age, 0)/4, time.Minute)))
		}
		batch.Queue(`UPDATE evaluator.labels SET turn_id = coalesce($2, turn_id), due_at = $3
			WHERE id = $1 AND ($2::uuid IS NOT NULL OR due_at IS DISTINCT FROM $3)`, c.ID, turnID, due)
	}
	return placed, tx.SendBatch(ctx, &batch).Close()
}

// queued returns since when spans of a label's conversation or trace have waited to be grouped, if any do.
func queued(ctx context.Context, tx db.Tx, candidates []candidate) (func(*candidate) (time.Time, bool), error) {
	type key struct {
		conversation   int64
		project, trace string
	}
	keyOf := func(c *candidate) key {
		if c.ConversationID == "" {
			return key{project: c.Project, trace: c.TraceID}
		}
		return key{conversation: record.ConversationHash(record.ConversationKey{Project: c.Project, ID: c.ConversationID})}
	}
	var conversations []int64
	var traces []string
	for _, k := range db.Column(candidates, keyOf) {
		if k.trace != "" {
			traces = append(traces, k.trace)
		} else {
			conversations = append(conversations, k.conversation)
		}
	}
	since := map[key]time.Time{}
	var k key
	var at time.Time
	// The queue has no index by trace, so it is read only for labels that name one.
	err := db.Each(ctx, tx, `
		SELECT conversation_key, '', '', min(arrived_at) FROM evaluator.queue WHERE conversation_key = ANY($1) AND failures = 0 GROUP BY 1
		UNION ALL
		SELECT 0, project, trace_id, min(arrived_at) FROM evaluator.queue WHERE $2::text[] IS NOT NULL AND trace_id = ANY($2) AND failures = 0 GROUP BY 2, 3`,
		[]any{conversations, traces}, []any{&k.conversation, &k.project, &k.trace, &at}, func() error { since[k] = at; return nil })
	return func(c *candidate) (time.Time, bool) {
		at, ok := since[keyOf(c)]
		return at, ok
	}, err
}

func setOf(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
