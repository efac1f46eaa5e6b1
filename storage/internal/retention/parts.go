package retention

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
)

const (
	// partsKept is how many parts one retention period has. A span outlives its age by at most one part's width.
	partsKept = 8
	// A drop holds up ingest while it waits for the table, so it waits only briefly.
	dropPatience = 2 * time.Second
)

// openPart begins a new part once the present one holds something from before the cutoff.
func (t Tx) openPart(ctx context.Context, s *sweep) (bool, error) {
	var isOld bool
	err := t.tx.QueryRow(ctx, `
		SELECT coalesce(min(received_at) < $1, false) FROM evaluator.bodies WHERE part = (SELECT max(id) FROM evaluator.parts)`, s.cutoff).Scan(&isOld)
	if isOld {
		_, err = t.tx.Exec(ctx, `SELECT evaluator.open_part()`)
	}
	return false, err
}

// dropPart drops the oldest part, if all of it is past the cutoff and has been grouped.
func (t Tx) dropPart(ctx context.Context, s *sweep) (more bool, err error) {
	part, _, err := t.droppable(ctx, s.cutoff)
	if part == nil || err != nil {
		return false, err
	}
	// Links that lead to a turn stay, so that a re-sent trace finds it frozen.
	_, err = t.tx.Exec(ctx, `
		DELETE FROM evaluator.links WHERE ctid = ANY(ARRAY(
			SELECT k.ctid FROM evaluator.bodies b,
			LATERAL (SELECT ctid, * FROM evaluator.links WHERE trace_id = b.trace_id AND project = b.project OFFSET 0) k
			WHERE b.part = $1 AND `+leadsToNoTurn+`
			  AND NOT EXISTS (SELECT FROM evaluator.bodies WHERE trace_id = k.trace_id AND project = k.project AND part > $1 OFFSET 0)))`, part)
	if err != nil {
		return false, err
	}
	if free, err := t.lockBodies(ctx); !free || err != nil {
		return false, err
	}
	// A request may have added to it meanwhile.
	part, last, err := t.droppable(ctx, s.cutoff)
	if part == nil || err != nil {
		return false, err
	}
	if last != nil {
		if err := t.mark(ctx, "parts", *last); err != nil {
			return false, err
		}
	}
	_, err = t.tx.Exec(ctx, fmt.Sprintf(`DROP TABLE evaluator.bodies_%d; DELETE FROM evaluator.parts WHERE id = %[1]d`, *part))
	return true, err
}

func (t Tx) droppable(ctx context.Context, cutoff time.Time) (part *int, last *time.Time, err error) {
	err = t.tx.QueryRow(ctx, `
		SELECT min(id), min(last) FROM (
			SELECT id, (SELECT max(received_at) FROM evaluator.bodies WHERE part = p.id) AS last
			FROM (SELECT min(id) AS id FROM evaluator.parts HAVING count(*) > 1) p) p
		WHERE last IS NULL OR last < $1 AND NOT EXISTS (SELECT FROM evaluator.queue WHERE arrived_at <= last AND failures < 2)`, cutoff).Scan(&part, &last)
	return part, last, err
}

// lockBodies takes the table for a drop, unless someone keeps it for long. Asking
// would queue everyone else behind us, so it first sees the present holders leave.
func (t Tx) lockBodies(ctx context.Context) (free bool, err error) {
	var holders []string
	for began := time.Now(); holders == nil || len(holders) > 0; {
		err := t.tx.QueryRow(ctx, `
			SELECT ARRAY(SELECT virtualtransaction FROM pg_locks
			             WHERE relation = 'evaluator.bodies'::regclass AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
			               AND pid IS DISTINCT FROM pg_backend_pid() AND coalesce(virtualtransaction = ANY($1), true))`, holders).Scan(&holders)
		if err != nil || len(holders) > 0 && (time.Since(began) > dropPatience || !wait.Sleep(ctx, dropPatience/100)) {
			return false, err
		}
	}
	err = pgx.BeginFunc(ctx, t.tx, func(attempt pgx.Tx) error {
		_, err := attempt.Exec(ctx, fmt.Sprintf(`SET LOCAL lock_timeout = %d; LOCK TABLE ONLY evaluator.bodies`, dropPatience.Milliseconds()))
		return err
	})
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "55P03" { // lock_not_available
		return false, nil
	}
	return err == nil, err
}

// mark notes how far a stage has come.
func (t Tx) mark(ctx context.Context, name string, until time.Time) error {
	_, err := t.tx.Exec(ctx, `
		INSERT INTO evaluator.retention_marks AS m VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET until = greatest(m.until, $2)`, name, until)
	return err
}
