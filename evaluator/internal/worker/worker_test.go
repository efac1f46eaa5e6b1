package worker

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestAnItemThatAlwaysTimesOutIsSetAsideButAnOutageIsNot(t *testing.T) {
	for name, c := range map[string]struct {
		fail func(context.Context) error
		want int
	}{
		"too slow": {func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, 1},
		"outage":   {func(context.Context) error { return errors.New("connection lost") }, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			setAside := 0
			s := chunks{size: 4, do: func(ctx context.Context, _ int) (Outcome, error) {
				return Outcome{SetAside: func(context.Context, error) error { setAside++; return nil }}, c.fail(ctx)
			}}
			for range 2 + maxSlowFailures {
				_, _ = s.step(t.Context())
			}
			if setAside != c.want {
				t.Errorf("%s: set aside %d times, want %d", name, setAside, c.want)
			}
		})
	}
}
