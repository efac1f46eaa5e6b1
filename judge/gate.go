package judge

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// longestWait is the longest pause that a caller sits out. Past it the caller is
	// told when to come back, so that it holds no worker meanwhile.
	longestWait = 2 * time.Second
	// failuresToStop calls in a row make an outage. One timeout does, since it may be billed.
	failuresToStop = 3
	// The pause between probes is a quarter of the outage so far, within these bounds.
	shortestProbePause, longestProbePause = time.Second, 5 * time.Minute
)

// gate admits a limited number of calls: none while the server has asked for a
// pause, and only a probe now and then to a model that keeps failing.
type gate struct {
	slots chan struct{}

	mu sync.Mutex
	// asked is the server's own pause, which holds for all its models.
	asked  pause
	models map[string]*health
}

// pause is a time without calls, and the failure that began it.
type pause struct {
	until time.Time
	cause error
}

// health is how a model's latest calls went. It is by model, so that one
// metric's misspelt model stops no other's.
type health struct {
	answeredAt time.Time
	failures   int
	// downSince is zero unless there is an outage.
	downSince time.Time
	pause     pause
	// probe is closed when the probe in flight ends. It is nil without one.
	probe chan struct{}
}

// pass is one call's admission.
type pass struct {
	*health
	at      time.Time
	probing bool
	// wary says that the outage is a hang, in which a full-sized probe would be charged in full.
	wary bool
}

// enter takes a slot, which leave gives back. Pauses are read with the slot
// in hand, so that callers who were queueing when one began obey it too.
func (g *gate) enter(ctx context.Context, model string) (pass, error) {
	select {
	case g.slots <- struct{}{}:
	case <-ctx.Done():
		return pass{}, ctx.Err()
	}
	for patient := true; ; {
		p, held, probe := g.admit(model)
		wait := time.Until(held.until)
		var over <-chan time.Time
		switch {
		case p.health != nil:
			return p, nil
		case probe != nil:
			patient = false // If it fails, this caller has waited enough.
		case !patient, wait > longestWait, errors.Is(held.cause, ErrSetup):
			<-g.slots
			return pass{}, MarkTransient(markAs(held.explain(), ErrPaused), wait)
		default:
			over = time.After(wait)
		}
		select {
		case <-over:
		case <-probe:
		case <-ctx.Done():
			<-g.slots
			return pass{}, ctx.Err()
		}
	}
}

// admit returns one of a pass, the pause to wait for, and the probe to wait for.
func (g *gate) admit(model string) (pass, pause, <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	h, now := g.models[model], time.Now()
	if h == nil {
		h = &health{}
		g.models[model] = h
	}
	if held := g.asked.longer(h.pause); held.until.After(now) {
		return pass{}, held, nil
	}
	switch {
	case h.downSince.IsZero():
		return pass{health: h, at: now}, pause{}, nil
	case h.probe != nil:
		return pass{}, pause{}, h.probe
	}
	h.probe = make(chan struct{})
	return pass{health: h, at: now, probing: true, wary: errors.Is(h.pause.cause, errTimeout)}, pause{}, nil
}

// report notes how a call ended, and returns its error with the end of any
// pause that the server asked for. Any answer but a transient failure is a sign of life.
func (g *gate) report(p pass, err error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	retryAfter, failed := Transient(err)
	if !failed {
		*p.health = health{answeredAt: now, probe: p.probe}
		return err
	}
	// If another call has been answered meanwhile, the failure is this call's own.
	if !p.answeredAt.After(p.at) {
		if p.failures++; p.downSince.IsZero() && (p.failures >= failuresToStop || errors.Is(err, errTimeout)) {
			p.downSince = now
		}
		if !p.downSince.IsZero() {
			p.pause = pause{now.Add(min(max(now.Sub(p.downSince)/4, shortestProbePause), longestProbePause)), err}
		}
	}
	if retryAfter == 0 {
		return err
	}
	asked := pause{now.Add(retryAfter), err}
	g.asked = g.asked.longer(asked)
	return asked.explain()
}

func (g *gate) leave(p pass) {
	if p.probing {
		g.mu.Lock()
		close(p.probe)
		p.probe = nil
		g.mu.Unlock()
	}
	<-g.slots
}

func (p pause) longer(other pause) pause {
	if other.until.After(p.until) {
		return other
	}
	return p
}

func (p pause) explain() error {
	return fmt.Errorf("%w; calls are paused until %s", p.cause, p.until.UTC().Format(time.DateTime+" MST"))
}
