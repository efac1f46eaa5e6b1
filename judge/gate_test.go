package judge

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAShortPauseIsSatOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := gate{slots: make(chan struct{}, 1)}
		g.pause(time.Second)
		g.pause(time.Millisecond)
		start := time.Now()
		if err := g.enter(t.Context()); err != nil || time.Since(start) != time.Second {
			t.Errorf("entered after %s: %v", time.Since(start), err)
		}
	})
}
