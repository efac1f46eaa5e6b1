package judge

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func newGate() *gate { return &gate{slots: make(chan struct{}, 8), models: map[string]*health{}} }

// through makes one call that ends in outcome, and returns its pass and the caller's error.
func through(t *testing.T, g *gate, model string, outcome error) (pass, error) {
	p, err := g.enter(t.Context(), model)
	if err != nil {
		return p, err
	}
	defer g.leave(p)
	time.Sleep(time.Millisecond)
	return p, g.report(p, outcome)
}

func TestAShortPauseIsSatOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate()
		_, _ = through(t, g, "m", MarkTransient(errors.New("busy"), time.Second))
		start := time.Now()
		if _, err := g.enter(t.Context(), "other"); err != nil || time.Since(start) != time.Second {
			t.Errorf("entered after %s: %v", time.Since(start), err)
		}
	})
}

func TestADayLongOutageTakesFewProbesAndEndsWithOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, hang := newGate(), MarkTransient(errTimeout, 0)
		calls, wary := 0, 0
		for start := time.Now(); time.Since(start) < 24*time.Hour; time.Sleep(10 * time.Second) {
			p, err := through(t, g, "m", hang)
			if !errors.Is(err, errTimeout) {
				t.Fatalf("the cause is lost: %v", err)
			}
			if !errors.Is(err, ErrPaused) {
				calls++
			}
			if p.wary {
				wary++
			}
		}
		if calls > 320 || wary != calls-1 {
			t.Errorf("%d calls, of which %d were small", calls, wary)
		}
		if _, err := through(t, g, "other", nil); err != nil {
			t.Errorf("another model is held too: %v", err)
		}
		time.Sleep(longestProbePause)
		if p, err := through(t, g, "m", nil); err != nil || !p.probing {
			t.Errorf("got %+v, %v", p, err)
		}
		if p, err := through(t, g, "m", nil); err != nil || p.probing {
			t.Errorf("after an answer: %+v, %v", p, err)
		}
	})
}

func TestCallersWaitForTheOneProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, down := newGate(), MarkTransient(errors.New("HTTP 503"), 0)
		for range failuresToStop {
			_, _ = through(t, g, "m", down)
		}
		probe, _ := g.enter(t.Context(), "m")
		errs := make(chan error, 5)
		for range cap(errs) {
			go func() { _, err := through(t, g, "m", nil); errs <- err }()
		}
		if time.Sleep(time.Minute); len(errs) > 0 {
			t.Fatal("a call went beside the probe")
		}
		_ = g.report(probe, down)
		g.leave(probe)
		for range cap(errs) {
			if err := <-errs; !errors.Is(err, ErrPaused) || !strings.Contains(err.Error(), "HTTP 503; calls are paused until 2000-01-01") {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestOneSlowCallAmongAnsweredOnesIsNoOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate()
		slow, _ := g.enter(t.Context(), "m")
		_, _ = through(t, g, "m", nil)
		_ = g.report(slow, MarkTransient(errTimeout, 0))
		g.leave(slow)
		if p, err := through(t, g, "m", nil); err != nil || p.probing {
			t.Errorf("got %+v, %v", p, err)
		}
	})
}
