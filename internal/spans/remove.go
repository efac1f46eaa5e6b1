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
	if len(ids) == 0 {
		return nil
	}
	// This waits for any request that copies from them, so the next statement sees its bodies.
	var used []pack.ID
	err := tx.QueryRow(ctx, `
		WITH held AS MATERIALIZED (SELECT uses FROM evaluator.bodies WHERE id = ANY($1) FOR UPDATE)
		SELECT ARRAY(SELECT DISTINCT unnest(uses) FROM held ORDER BY 1)`, ids).Scan(&used)
	if err != nil {
		return db.Wrap("remove spans", err)
	}
	memory.Forget(ids...)
	if err := detach(ctx, tx, ids); err != nil {
		return db.Wrap("keep what other spans copy from removed ones", err)
	}
	if _, err := tx.Exec(ctx, `DELETE FROM evaluator.bodies WHERE id = ANY($1)`, ids); err != nil {
		return db.Wrap("remove spans", err)
	}
	return db.Wrap("remove shared texts", removeUnused(ctx, tx, used))
}

// detach rewrites the bodies that depend on some that are about to go, a bounded amount at a time.
func detach(ctx context.Context, tx db.Tx, ids []pack.ID) error {
	const bytesAtOnce = 16 << 20
	gone, firstOfChain := map[pack.ID]bool{}, map[pack.ID]pack.ID{}
	for _, id := range ids {
		gone[id], firstOfChain[pack.ChainEnd(id)] = true, min(id, cmp.Or(firstOfChain[pack.ChainEnd(id)], id))
	}
	ends := slices.Collect(maps.Keys(firstOfChain))
	var pages [][]pack.ID
	var id pack.ID
	var size, room int
	err := db.Each(ctx, tx, `
		SELECT b.* FROM unnest($1::bigint[], $2::bigint[]) AS k(first, last),
		LATERAL (SELECT id, size FROM evaluator.bodies WHERE id > k.first AND id <= k.last OFFSET 0) b`,
		[]any{db.Column(ends, func(end *pack.ID) pack.ID { return firstOfChain[*end] }), ends}, []any{&id, &size},
		func() error {
			if gone[id] {
				return nil
			}
			if room <= size {
				pages, room = append(pages, nil), bytesAtOnce
			}
			pages[len(pages)-1], room = append(pages[len(pages)-1], id), room-size
			return nil
		})
	if err != nil {
		return err
	}
	for _, page := range pages {
		if err := rewriteWithout(ctx, tx, page, gone); err != nil {
			return err
		}
	}
	return nil
}

func rewriteWithout(ctx context.Context, tx db.Tx, ids []pack.ID, gone map[pack.ID]bool) error {
	shelf := pack.NewShelf(&memory)
	if _, err := shelve(ctx, tx, shelf, bodiesByID, ids); err != nil {
		return err
	}
	if err := fill(ctx, tx, shelf, ids); err != nil {
		return err
	}
	var batch pgx.Batch
	for _, id := range ids {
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
