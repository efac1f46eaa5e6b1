package budget

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Account is what each judge has spent in a day, shared by all replicas.
type Account struct{ pool *db.Pool }

// On returns the Account in a database.
func On(pool *db.Pool) Account { return Account{pool} }

const today = `(now() AT TIME ZONE 'UTC')::date`

// Spend is an amount of a judge's budget.
type Spend struct {
	Tokens int64
	Cost   float64
}

// Reservation asks for room for one call to a judge.
type Reservation struct {
	Judge string
	Spend
	// A nil cap is no cap.
	MaxTokens *int64
	MaxCost   *float64
	// Interval is the spacing of calls, which may fall behind by Slack and still catch up.
	Interval, Slack time.Duration
	// Timeout is the longest that the call can take.
	Timeout time.Duration
}

// Admission is the answer to a Reservation.
type Admission struct {
	Admitted bool
	// Day is the one charged.
	Day time.Time
	// Fits says that the caps leave room now, and MayFit that they might once the calls in flight are charged.
	Fits, MayFit           bool
	UntilTurn, UntilNewDay time.Duration
}

// Reserve charges today's budget if the caps and the rate allow. The row's lock
// puts the calls of all replicas in one order.
func (s Account) Reserve(ctx context.Context, r Reservation) (Admission, error) {
	const (
		row  = `judge = $1 AND day = ` + today
		fits = `coalesce(tokens + reserved_tokens + $2 <= $4::bigint, true) AND coalesce(cost + reserved_cost + $3 <= $5::numeric, true)`
	)
	var a Admission
	var batch pgx.Batch
	batch.Queue(`INSERT INTO evaluator.judge_days (judge, day) VALUES ($1, `+today+`) ON CONFLICT DO NOTHING`, r.Judge)
	batch.Queue(`
		WITH admitted AS (
			UPDATE evaluator.judge_days
			SET calls = calls + 1, reserved_tokens = reserved_tokens + $2, reserved_cost = reserved_cost + $3,
			    paced_at = greatest(paced_at + $6::interval, clock_timestamp() - $7::interval),
			    reserved_until = greatest(reserved_until, clock_timestamp() + $8::interval)
			WHERE `+row+` AND `+fits+` AND paced_at + $6::interval <= clock_timestamp() RETURNING 1)
		SELECT count(*) > 0 FROM admitted`,
		r.Judge, r.Tokens, r.Cost, r.MaxTokens, r.MaxCost, r.Interval, r.Slack, r.Timeout,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&a.Admitted) })
	batch.Queue(`
		SELECT day, `+fits+`,
		       reserved_until > clock_timestamp() AND coalesce(tokens + $2 <= $4, true) AND coalesce(cost + $3 <= $5, true),
		       greatest(paced_at + $6::interval - clock_timestamp(), '0'), ((day + 1)::timestamp AT TIME ZONE 'UTC') - clock_timestamp()
		FROM evaluator.judge_days WHERE `+row,
		r.Judge, r.Tokens, r.Cost, r.MaxTokens, r.MaxCost, r.Interval,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&a.Day, &a.Fits, &a.MayFit, &a.UntilTurn, &a.UntilNewDay) })
	err := s.pool.SendBatch(ctx, &batch).Close()
	return a, db.Wrap("reserve from the judge's budget", err)
}

// Settle replaces what was reserved on a day by what the call used.
func (s Account) Settle(ctx context.Context, judge string, day time.Time, reserved, used Spend) error {
	_, err := s.pool.Exec(ctx, `
		UPDATE evaluator.judge_days
		SET reserved_tokens = reserved_tokens - $3, reserved_cost = reserved_cost - $4, tokens = tokens + $5, cost = cost + $6
		WHERE judge = $1 AND day = $2`, judge, day, reserved.Tokens, reserved.Cost, used.Tokens, used.Cost)
	return db.Wrap("charge the judge's budget", err)
}

// SpentToday returns what counts against each judge's caps, reservations included.
func (s Account) SpentToday(ctx context.Context) (map[string]Spend, error) {
	spent := map[string]Spend{}
	var judge string
	var spend Spend
	err := db.Each(ctx, s.pool, `SELECT judge, tokens + reserved_tokens, (cost + reserved_cost)::float8 FROM evaluator.judge_days WHERE day = `+today,
		nil, []any{&judge, &spend.Tokens, &spend.Cost}, func() error { spent[judge] = spend; return nil })
	return spent, db.Wrap("read today's spend", err)
}
