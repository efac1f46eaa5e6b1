package spans

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/spans/pack"
)

// The callers here hold the locks of the traces, and call Lock before they wait for any other.

// Lock lets one transaction at a time remove spans. Two that each removed one of the
// last two users of a shared text would both leave it.
func Lock(ctx context.Context, tx db.Tx) error { return db.Removal.Wait(ctx, tx) }

// RemoveTraces deletes the traces' spans that arrived before a time.
func RemoveTraces(ctx context.Context, tx db.Tx, keys []record.TraceKey, before time.Time) error {
	if err := Lock(ctx, tx); err != nil {
		return err
	}
	args := append(db.TraceArgs(keys), before)
	var ids []pack.ID
	err := tx.QueryRow(ctx, `
		WITH plain AS (DELETE FROM evaluator.spans WHERE trace_id = ANY($2) AND received_at < $3
		               AND (project, trace_id) IN (SELECT * FROM unnest($1::text[], $2::text[])))
		SELECT ARRAY(SELECT id`+db.OfTraces("bodies")+` WHERE received_at < $3)`, args...).Scan(&ids)
	if err != nil {
		return db.Wrap("remove spans", err)
	}
	return removeBodies(ctx, tx, ids)
}

// removeBodies deletes bodies, and the shared texts that only they used. The bodies that
// copy from them take in what they copied.
func removeBodies(ctx context.Context, tx db.Tx, ids []pack.ID) error {
	const bodiesAtOnce = 64
	// From the end of each chain, so that no body is rewritten just before it goes.
	slices.Sort(ids)
	slices.Reverse(ids)
	var used []pack.ID
	for some := range slices.Chunk(ids, bodiesAtOnce) {
		// This waits for any request that copies from them, so the next statement sees its bodies.
		shelf := pack.NewShelf(&memory)
		gone, uses, err := shelve(ctx, tx, shelf, `DELETE FROM evaluator.bodies WHERE id = ANY($1) RETURNING id, uses, body`, some)
		if err != nil {
			return db.Wrap("remove spans", err)
		}
		used = append(used, uses...)
		if err := detach(ctx, tx, shelf, gone); err != nil {
			return db.Wrap("keep what other spans copy from removed ones", err)
		}
	}
	slices.Sort(used)
	return db.Wrap("remove shared texts", removeUnused(ctx, tx, slices.Compact(used)))
}

func detach(ctx context.Context, tx db.Tx, shelf *pack.Shelf, ids []pack.ID) error {
	memory.Forget(ids...)
	gone, firstOfChain := map[pack.ID]bool{}, map[pack.ID]pack.ID{}
	for _, id := range ids {
		gone[id], firstOfChain[pack.ChainEnd(id)] = true, min(id, cmp.Or(firstOfChain[pack.ChainEnd(id)], id))
	}
	ends := slices.Collect(maps.Keys(firstOfChain))
	later, _, err := shelve(ctx, tx, shelf, `
		SELECT b.* FROM unnest($1::bigint[], $2::bigint[]) AS k(first, last),
		LATERAL (SELECT id, uses, body FROM evaluator.bodies WHERE id > k.first AND id <= k.last OFFSET 0) b`,
		db.Column(ends, func(end *pack.ID) pack.ID { return firstOfChain[*end] }), ends)
	if err := cmp.Or(err, fill(ctx, tx, shelf, later)); err != nil {
		return err
	}
	var batch pgx.Batch
	for _, id := range later {
		if body := shelf.Without(id, gone); body != nil {
			batch.Queue(`UPDATE evaluator.bodies SET body = $2 WHERE id = $1`, id, body)
		}
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// removeUnused deletes those of the shared texts that no body uses.
func removeUnused(ctx context.Context, tx db.Tx, texts []pack.ID) error {
	if len(texts) == 0 {
		return nil
	}
	const unused = ` FROM evaluator.bodies t WHERE id = ANY($1) AND NOT EXISTS (
		SELECT FROM evaluator.bodies WHERE part = t.part AND uses IS NOT NULL AND uses @> ARRAY[t.id] OFFSET 0)`
	// Only a bitmap scan can use that index. The first look waits for any request that has just begun to use one.
	var batch pgx.Batch
	batch.Queue(`SET LOCAL enable_bitmapscan = on`)
	batch.Queue(`SELECT`+unused+` FOR UPDATE`, texts)
	batch.Queue(`DELETE`+unused+` RETURNING id`, texts).Query(func(rows pgx.Rows) error {
		gone, err := pgx.CollectRows(rows, pgx.RowTo[pack.ID])
		memory.Forget(gone...)
		return err
	})
	batch.Queue(`SET LOCAL enable_bitmapscan = off`)
	return tx.SendBatch(ctx, &batch).Close()
}
