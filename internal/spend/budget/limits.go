package budget

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/judge"
)

// defaultDeferFor gives deferred work two new days' budgets to fit in.
const defaultDeferFor = 48 * time.Hour

// Limits are one judge's budget. What is nil is not limited.
type Limits struct {
	DailyCost         *float64 `yaml:"daily_cost"`
	DailyTokens       *int64   `yaml:"daily_tokens"`
	RequestsPerMinute *float64 `yaml:"requests_per_minute"`
	// DeferFor is the age at which work that still has no budget is skipped.
	DeferFor *time.Duration `yaml:"defer_for"`
}

// Validate reports the first mistake, beginning with its key.
func (l *Limits) Validate(prices *judge.Prices) error {
	switch {
	case l.DailyCost == nil && l.DailyTokens == nil && l.RequestsPerMinute == nil:
		return errors.New("limits nothing: set daily_cost, daily_tokens or requests_per_minute")
	case l.DailyCost != nil && !between(*l.DailyCost, 0, math.MaxFloat64):
		return errors.New("daily_cost must be a finite amount, and not negative")
	case l.DailyCost != nil && (prices == nil || prices.Input+prices.Output == 0):
		return errors.New("daily_cost needs the judge's prices, such as prices: {input: 0.25, output: 2}; without them, set daily_tokens")
	case l.DailyTokens != nil && *l.DailyTokens < 0:
		return errors.New("daily_tokens cannot be negative")
	case l.RequestsPerMinute != nil && !between(*l.RequestsPerMinute, 0.1, math.MaxFloat64):
		return errors.New("requests_per_minute must be at least 0.1")
	case l.DeferFor != nil && *l.DeferFor < 0:
		return errors.New("defer_for cannot be negative")
	}
	return nil
}

// between is false for NaN.
func between(x, low, high float64) bool { return x >= low && x <= high }

// Terms changes whenever the fate of deferred work might.
func (l *Limits) Terms() string { return fmt.Sprintf("%s for %s", l.caps(), l.deferFor()) }

func (l *Limits) caps() string {
	var caps []string
	if l.DailyCost != nil {
		caps = append(caps, fmt.Sprintf("daily_cost of %v", *l.DailyCost))
	}
	if l.DailyTokens != nil {
		caps = append(caps, fmt.Sprintf("daily_tokens of %d", *l.DailyTokens))
	}
	return strings.Join(caps, " and ")
}

func (l *Limits) deferFor() time.Duration {
	if l.DeferFor == nil {
		return defaultDeferFor
	}
	return *l.DeferFor
}

func (l *Limits) interval() time.Duration {
	if l.RequestsPerMinute == nil {
		return 0
	}
	return time.Duration(float64(time.Minute) / *l.RequestsPerMinute)
}
