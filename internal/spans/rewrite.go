package spans

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/spans/pack"
)

// Edit is what becomes of a span. It may change the request, which holds that span alone,
// in place. Of a body that cannot be read it is given an empty one, and can only drop the span.
type Edit func(ref conversation.SpanRef, single ptrace.Traces) Fate

// Fate is what an Edit did.
type Fate int

// The fates.
const (
	Kept Fate = iota
	Changed
	Dropped
)

// Rewrite passes each span of the traces to edit, and returns how many it changed or dropped.
func Rewrite(ctx context.Context, tx db.Tx, keys []record.TraceKey, edit Edit) (count int64, err error) {
	counting := func(ref conversation.SpanRef, single ptrace.Traces) Fate {
		fate := edit(ref, single)
		if fate != Kept {
			count++
		}
		return fate
	}
	if err := rewritePlain(ctx, tx, keys, counting); err != nil {
		return 0, db.Wrap("rewrite spans", err)
	}
	ids, err := db.Collect[struct{ ID pack.ID }](ctx, tx, `SELECT id`+db.OfTraces("bodies"), db.TraceArgs(keys)...)
	var replaced []pack.ID
	for i := 0; i < len(ids) && err == nil; i++ {
		var changed bool
		if changed, err = rewriteBody(ctx, tx, ids[i].ID, counting); changed {
			replaced = append(replaced, ids[i].ID)
		}
	}
	if err != nil {
		return 0, db.Wrap("rewrite spans", err)
	}
	return count, removeBodies(ctx, tx, replaced)
}

// rewriteBody stores anew what stays of a body, unless all stays as it is.
func rewriteBody(ctx context.Context, tx db.Tx, id pack.ID, edit Edit) (changed bool, err error) {
	var (
		old     stored
		like    span
		part    int
		outline []byte
		names   []string
	)
	err = tx.QueryRow(ctx, `
		SELECT part, project, trace_id, coalesce(conversation_key, 0), coalesce(user_key, 0), refers_to, outline, names,`+fromBodies+`WHERE id = $1`, id).
		Scan(append([]any{&part, &like.Project, &like.TraceID, &like.conversation, &like.user, &like.references, &outline, &names}, old.columns()...)...)
	if err != nil {
		return false, err
	}
	singles, err := old.singles(ctx, tx)
	if err != nil {
		return false, err
	}
	var kept []span
	for i, name := range names {
		s := like
		if s.entry, s.name = entry(outline[i*entryBytes:]), name; len(singles) == len(names) {
			s.encoded = singles[i]
		}
		if s.entry[32]&bearsConversation == 0 {
			s.conversation = 0
		}
		if s.entry[32]&bearsUser == 0 {
			s.user = 0
		}
		fate := apply(edit, conversation.SpanRef{TraceID: s.TraceID, SpanID: s.id().String()}, &s.encoded, &s.name)
		if changed = changed || fate != Kept; fate != Dropped {
			kept = append(kept, s)
		}
	}
	if !changed {
		return false, nil
	}
	rows := rowsOf(kept)
	for _, r := range rows {
		r.body = pack.Whole(memory.NewID(), r.content(nil))
	}
	var batch pgx.Batch
	queueInsert(&batch, part, old.receivedAt, rows)
	return true, tx.SendBatch(ctx, &batch).Close()
}

// singles returns a request for each span of a body, or none if it cannot be read.
func (s *stored) singles(ctx context.Context, tx db.Tx) ([][]byte, error) {
	from, err := prepare(ctx, tx, []*stored{s})
	if err != nil {
		return nil, err
	}
	content, err := s.content(ctx, tx, from)
	if err != nil && !errors.Is(err, db.ErrBadData) {
		return nil, err
	}
	singles, _ := telemetry.SplitSpans(content)
	return singles, nil
}

// apply edits an encoded span and the copy of its name.
func apply(edit Edit, ref conversation.SpanRef, encoded *[]byte, name *string) Fate {
	single, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(*encoded)
	if err != nil {
		single = ptrace.NewTraces()
	}
	fate := edit(ref, single)
	if fate == Changed {
		_ = telemetry.EncodeSpans(single, func(s telemetry.Span, again []byte) { *encoded, *name = again, shownName(s) }) // protobuf encodes any span
	}
	return fate
}

// RewriteLogs passes the log records of the traces to edit, which may change them in place.
func RewriteLogs(ctx context.Context, tx db.Tx, keys []record.TraceKey, edit func(plog.Logs)) error {
	var batch pgx.Batch
	var key record.TraceKey
	var digest int64
	var body []byte
	err := db.Each(ctx, tx, `SELECT r.project, r.trace_id, digest, body`+db.OfTraces("logs"), db.TraceArgs(keys), []any{&key.Project, &key.TraceID, &digest, &body}, func() error {
		before, _ := telemetry.Decompress(body) // what cannot be read cannot be edited
		logs, _ := new(plog.ProtoUnmarshaler).UnmarshalLogs(before)
		edit(logs)
		after, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
		if len(after) > 0 && !bytes.Equal(before, after) {
			batch.Queue(`UPDATE evaluator.logs SET body = $4 WHERE trace_id = $2 AND digest = $3 AND project = $1`, key.Project, key.TraceID, digest, telemetry.Compress(after))
		}
		return err
	})
	return db.Wrap("rewrite log records", cmp.Or(err, tx.SendBatch(ctx, &batch).Close()))
}
