package grouping

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
)

// history plays one timeline, keeping between steps what storage would.
type history struct {
	timeline.Tail
	options Options
	now     time.Time
}

func newHistory(context string) *history {
	return &history{
		Tail:    timeline.Tail{Key: timeline.Key{Project: "p", ConversationID: "c", Context: context}},
		options: Options{Settle: 5 * time.Second, Idle: 15 * time.Minute, Gap: 2 * time.Hour, MaxTurns: 500, MaxDuration: 24 * time.Hour},
		now:     time.Unix(1e9, 0),
	}
}

func atMinute(minute float64) time.Time { return time.Unix(int64(minute*60), 0) }

// turns adds turns that started at the given minutes.
func (h *history) turns(minutes ...float64) *history {
	for _, m := range minutes {
		turn := conversation.Turn{ID: fmt.Sprint(m), Revision: 1, StartedAt: atMinute(m), EndedAt: atMinute(m).Add(time.Second)}
		h.Members = append(h.Members, timeline.MemberOf(&turn, "", h.now))
	}
	return h.wait(0)
}

func (h *history) boundary(minute float64, b timeline.Boundary) *history {
	b.Place, b.ArrivedAt = timeline.PlaceAfter(atMinute(minute)), h.now
	h.Boundaries = append(h.Boundaries, b)
	return h.wait(0)
}

func (h *history) end(minute float64, b timeline.Boundary) *history {
	b.Cause = timeline.ByEnd
	return h.boundary(minute, b)
}

func (h *history) wait(d time.Duration) *history {
	h.now = h.now.Add(d)
	plan := Batches(h.Tail, h.now, h.options)
	h.Batches, h.Members, h.Boundaries = plan.Batches, plan.Members, append(h.Boundaries, plan.Cuts...)
	for _, b := range h.Batches {
		h.LastPart = max(h.LastPart, b.Part)
	}
	return h
}

func (h *history) expect(t *testing.T, want string) {
	t.Helper()
	var got []string
	for _, b := range h.Batches {
		words := fmt.Sprintf("#%d %d turns %s %s r%d %s", b.Part, b.Turns, b.State, b.ClosedBy, b.Revision, b.FinalGoal)
		if b.Incomplete {
			words += " incomplete"
		}
		if b.Turns > 0 {
			got = append(got, strings.Join(strings.Fields(words), " "))
		}
	}
	if strings.Join(got, "; ") != want {
		t.Errorf("\n got: %s\nwant: %s", strings.Join(got, "; "), want)
	}
}

const (
	batchSettle = 5 * time.Second
	batchIdle   = 15 * time.Minute
)

func TestBatchIdleCloseIsAGuess(t *testing.T) {
	h := newHistory("").turns(1, 2)
	h.wait(batchIdle-1).expect(t, "#1 2 turns open r0")
	h.wait(1).expect(t, "#1 2 turns closed idle r1")
	h.turns(60).expect(t, "#1 3 turns open r1")
	h.wait(batchIdle).expect(t, "#1 3 turns closed idle r2")
	h.end(61, timeline.Boundary{}).expect(t, "#1 3 turns closed idle r2")
	h.wait(batchSettle).expect(t, "#1 3 turns closed end r2")
}

func TestBatchGapBeginsASittingUntilAStragglerFillsIt(t *testing.T) {
	h := newHistory("").turns(0, 200).wait(batchIdle)
	h.expect(t, "#1 1 turns closed idle r1; #2 1 turns closed idle r1")
	h.turns(100).wait(batchIdle).expect(t, "#1 3 turns closed idle r2")
	// The id that fell free goes on counting its revisions.
	h.turns(900).wait(batchIdle).expect(t, "#1 3 turns closed idle r2; #2 1 turns closed idle r2")
}

func TestBatchThatWasEmptiedIsScoredAgain(t *testing.T) {
	h := newHistory("").turns(0, 200).wait(batchIdle).turns(100)
	h.expect(t, "#1 3 turns open r1")
	h.end(101, timeline.Boundary{}).wait(batchIdle).expect(t, "#1 2 turns closed end r2; #2 1 turns closed idle r2")
}

func TestBatchAfterACutCountsItsOwnTurns(t *testing.T) {
	h := newHistory("").turns(1, 2, 3).boundary(4, timeline.Boundary{Cause: timeline.ByAPI})
	h.turns(5).end(7, timeline.Boundary{TurnCount: new(2)}).expect(t, "#1 3 turns closed api r1; #2 1 turns open r0")
	h.turns(6).expect(t, "#1 3 turns closed api r1; #2 2 turns closed end r1")
}

func TestBatchIsNotAbortedByAnEmptyContextOfALaterSitting(t *testing.T) {
	h := newHistory("").turns(1).wait(batchIdle).end(1500, timeline.Boundary{Failed: true, TurnCount: new(0)})
	h.expect(t, "#1 1 turns closed idle r1")
	h.turns(1501).expect(t, "#1 1 turns closed idle r1; #2 1 turns open r0")
}

func TestBatchLatencyDoesNotWrap(t *testing.T) {
	var run timeline.Run
	for i := range 6 {
		turn := conversation.Turn{StartedAt: time.Unix(0, 0), EndedAt: time.Unix(1.8e9, 0)}
		if run = run.Then(timeline.MemberOf(&turn, "", time.Time{}).Run); run.Latency <= 0 {
			t.Fatalf("%d turns without a start took %s", i+1, run.Latency)
		}
	}
}

func TestBatchWaitsForCountedTurns(t *testing.T) {
	h := newHistory("").end(4, timeline.Boundary{TurnCount: new(3)})
	h.expect(t, "")
	h.turns(1, 2).wait(batchIdle-1).expect(t, "#1 2 turns open r0")
	h.wait(1).expect(t, "#1 2 turns closed end r1 incomplete")
	h.turns(3).expect(t, "#1 3 turns closed end r2")
	h.turns(5).expect(t, "#1 3 turns closed end r2; #2 1 turns open r0")
}

func TestBatchWaitsForUnsettledSpans(t *testing.T) {
	for want, h := range map[string]*history{
		"#1 1 turns closed idle r1": newHistory("").turns(1),
		"#1 1 turns closed end r1":  newHistory("").turns(1).end(2, timeline.Boundary{}),
	} {
		h.UnsettledSince = h.now
		h.wait(time.Hour).expect(t, "#1 1 turns open r0")
		if due := h.Batches[0].DueAt; !due.After(h.now) {
			t.Errorf("due at %v, so nothing would look again", due)
		}
		h.UnsettledSince = h.now // what arrived after the deadline holds nothing back
		h.wait(0).expect(t, want)
	}
}

func TestBatchErrorBeatsOK(t *testing.T) {
	h := newHistory("").turns(1, 2).end(3, timeline.Boundary{Goal: "refund"}).wait(batchSettle)
	h.expect(t, "#1 2 turns closed end r1 refund")
	h.end(4, timeline.Boundary{Failed: true, TurnCount: new(0)}).expect(t, "#1 2 turns closed end r1 refund")
	h.end(5, timeline.Boundary{Failed: true}).expect(t, "#1 2 turns aborted end r2 refund")
}

func TestBatchOfANamedContextIgnoresClocks(t *testing.T) {
	h := newHistory("b").turns(1, 600).end(2, timeline.Boundary{TurnCount: new(2)})
	h.expect(t, "#1 2 turns closed end r1")
	h.turns(700).expect(t, "#1 3 turns closed end r2")
}

func TestBatchCutsNeverMove(t *testing.T) {
	h := newHistory("")
	h.options.MaxTurns = 2
	h.turns(10, 20, 30).expect(t, "#1 2 turns closed limit r1; #2 1 turns open r0")
	h.turns(15).expect(t, "#1 3 turns closed limit r2; #2 1 turns open r0")
	h.end(31, timeline.Boundary{TurnCount: new(4)}).expect(t, "#1 3 turns closed limit r2; #2 1 turns closed end r1")

	newHistory("b").turns(0, 1439, 1440).expect(t, "#1 2 turns closed limit r1; #2 1 turns open r0")

	h = newHistory("b").turns(1).boundary(5, timeline.Boundary{Cause: timeline.ByAPI})
	h.expect(t, "#1 1 turns closed api r1")
	h.turns(2, 6).expect(t, "#1 2 turns closed api r2; #2 1 turns open r0")
}

func TestBatchesDoNotDependOnArrivalOrder(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var events []func(*history)
		for i, minute := 0, 0.0; i < 12; i++ {
			minute += []float64{1, 1, 1, 70, 130}[random.IntN(5)]
			at, end := minute, timeline.Boundary{Failed: random.IntN(3) == 0, Goal: []string{"", "a", "b"}[random.IntN(3)]}
			if random.IntN(2) == 0 {
				end.TurnCount = new(random.IntN(4))
			}
			event := func(h *history) { h.turns(at) }
			if random.IntN(4) == 0 {
				event = func(h *history) { h.end(at, end) }
			}
			events = append(events, event)
		}
		context := []string{"", "b"}[seed%2]
		play := func() (outcome []string) {
			h := newHistory(context)
			h.options.MaxDuration = 1000 * time.Hour
			for _, event := range events {
				event(h)
				h.wait([]time.Duration{0, batchSettle, batchIdle}[random.IntN(3)])
			}
			for _, b := range h.wait(batchIdle).Batches {
				if b.Turns > 0 {
					outcome = append(outcome, fmt.Sprint(b.First, b.Turns, b.Digest, b.State, b.ClosedBy, b.Incomplete, b.FinalGoal, b.DueAt))
				}
			}
			return outcome
		}
		want := play()
		random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		if got := play(); !slices.Equal(got, want) {
			t.Fatalf("seed %d:\n got: %q\nwant: %q", seed, got, want)
		}
	}
}
