package worker

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
)

func TestAnItemThatTimesOutIsSetAsideButAnOutageIsNot(t *testing.T) {
	for name, c := range map[string]struct {
		outage, all bool
		want        []int
	}{
		"halved until alone": {want: []int{1}},
		"set aside whole":    {all: true, want: []int{4, 4, 4}},
		"an outage":          {outage: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var sizes []int
			s := chunks{size: 4, isOutage: func(context.Context, error) bool { return c.outage }, do: func(ctx context.Context, size int) (Outcome, error) {
				<-ctx.Done()
				return Outcome{All: c.all, SetAside: func(context.Context, error) error { sizes = append(sizes, size); return nil }}, ctx.Err()
			}}
			for range 3 {
				_, _ = s.step(t.Context())
			}
			if !slices.Equal(sizes, c.want) {
				t.Errorf("%s: set aside at sizes %v, want %v", name, sizes, c.want)
			}
		})
	}
}
