// Package budget holds a judge's calls within its daily caps and request rate.
//
// The account is a row in Postgres that all replicas share. A call first
// reserves the most that it can use, so no number of concurrent calls can pass
// a cap, and is afterwards charged what it did use. A call that must wait for
// its turn, or for others to be charged, waits in the process: turning it away
// would waste the calls that its evaluation has already paid for. Only a call
// that cannot fit today is refused.
package budget

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

const (
	// slack lets a call that woke late leave the next its time, so that the rate can be reached.
	slack = 50 * time.Millisecond
	// roomPoll is how often a call looks whether others have left it room.
	roomPoll = 100 * time.Millisecond
	// accountTimeout bounds one exchange with the database.
	accountTimeout = 10 * time.Second
)

// Exceeded is the error of a call that today's budget has no room for. It is [judge.Transient].
type Exceeded struct {
	Judge, Terms string
	// DeferFor is the age up to which the work should wait.
	DeferFor time.Duration
	reason   string
}

func (e *Exceeded) Error() string { return e.reason }

// Meter is the [judge.Meter] of one judge.
type Meter struct {
	account     Account
	judge       string
	limits      *Limits
	callTimeout time.Duration
	logger      *slog.Logger
	// front is held by the one call of this process that is asking the database.
	front chan struct{}
}

// NewMeter returns the meter of the named judge, whose config gives callTimeout.
func NewMeter(account Account, name string, limits *Limits, callTimeout time.Duration, logger *slog.Logger) *Meter {
	return &Meter{account, name, limits, cmp.Or(callTimeout, time.Minute), logger, make(chan struct{}, 1)}
}

// Reserve waits for the call's turn, and sets its worst case aside.
func (m *Meter) Reserve(ctx context.Context, worstCase conversation.Usage) (func(conversation.Usage), error) {
	select {
	case m.front <- struct{}{}:
		defer func() { <-m.front }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	want := spendOf(worstCase)
	for ctx.Err() == nil {
		answer, err := m.ask(ctx, want)
		wait := roomPoll
		switch {
		case err != nil:
			return nil, judge.MarkTransient(err, 0)
		case answer.Admitted:
			return func(used conversation.Usage) { m.charge(ctx, answer.Day, want, spendOf(used)) }, nil
		case answer.Fits:
			// Jitter gives each replica its chance at the turn.
			wait = answer.UntilTurn + rand.N(slack/5)
		case !answer.MayFit:
			return nil, judge.MarkTransient(m.exceeded(want), answer.UntilNewDay)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// ask outlives ctx, since a reservation whose answer is lost is never given back.
func (m *Meter) ask(ctx context.Context, want Spend) (Admission, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), accountTimeout)
	defer cancel()
	return m.account.Reserve(ctx, Reservation{
		Judge: m.judge, Spend: want, MaxTokens: m.limits.DailyTokens, MaxCost: m.limits.DailyCost,
		Interval: m.limits.interval(), Slack: slack, Timeout: m.callTimeout + accountTimeout,
	})
}

func (m *Meter) charge(ctx context.Context, day time.Time, reserved, used Spend) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), accountTimeout)
	defer cancel()
	// Not retried: the first try may have been committed.
	if err := m.account.Settle(ctx, m.judge, day, reserved, used); err != nil {
		m.logger.Warn("a judge call stays charged at its worst case", "judge", m.judge, "error", err)
	}
}

func (m *Meter) exceeded(want Spend) *Exceeded {
	l := m.limits
	reason := fmt.Sprintf("judge %s has no room left today within its %s", m.judge, l.caps())
	if l.DailyTokens != nil && want.Tokens > *l.DailyTokens || l.DailyCost != nil && want.Cost > *l.DailyCost {
		reason = fmt.Sprintf("one call to judge %s may use more than its whole %s: raise that, or lower max_output_tokens", m.judge, l.caps())
	}
	return &Exceeded{Judge: m.judge, Terms: l.Terms(), DeferFor: l.deferFor(), reason: reason}
}

func spendOf(u conversation.Usage) Spend {
	spend := Spend{Tokens: u.InputTokens + u.OutputTokens}
	if u.Cost != nil {
		spend.Cost = *u.Cost
	}
	return spend
}
