package grouping

import (
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
)

// Plan is what a lane's tail should become.
type Plan struct {
	// Batches holds the tail's batches in order, then those left without turns.
	Batches []timeline.Batch
	// Members are the tail's members, each with its part and position.
	Members []timeline.Member
	// Cuts are new limit cuts, to be stored so that they never move.
	Cuts []timeline.Boundary
}

// Batches divides a lane's turns into batches and decides which are closed at
// the time now. Apart from limit cuts, parts and revision numbers, the outcome
// does not depend on the order in which turns and signals arrived.
func Batches(tail timeline.Tail, now time.Time, o Options) Plan {
	var plan Plan
	var stretches []stretch
	for _, s := range divide(tail, o.Gap) {
		for _, piece := range s.withinLimits(o) {
			if piece.newCut {
				piece.cut.ArrivedAt = now
				plan.Cuts = append(plan.Cuts, *piece.cut)
			}
			stretches = append(stretches, piece)
		}
	}

	before, emptied := inherit(stretches, tail)
	prior := tail.Prior
	for i, s := range stretches {
		batch := before[i]
		batch.Run, batch.Prior = s.run, prior
		plan.Batches = append(plan.Batches, s.decide(batch, tail.Context != "", clock{now, tail.UnsettledSince, o}))

		position := 1
		for _, m := range s.members {
			m.Part, m.Position = batch.Part, position
			plan.Members = append(plan.Members, m)
			position += m.Turns
		}
		// A context's turn count runs on over cuts, but not into the next context.
		if prior += s.run.Turns; s.cut == nil || len(s.ends) > 0 {
			prior = 0
		}
	}
	for _, batch := range emptied {
		batch.Run = timeline.Run{First: batch.First, Last: batch.First}
		// Its scores become history, so it is scored anew even if the same turns return.
		batch.DueAt, batch.ClosedDigest = time.Time{}, 0
		plan.Batches = append(plan.Batches, batch)
	}
	return plan
}

// stretch is the turns of one batch and the boundaries that follow them.
type stretch struct {
	members []timeline.Member
	run     timeline.Run
	ends    []timeline.Boundary
	cut     *timeline.Boundary
	newCut  bool
}

func (s *stretch) add(m timeline.Member) {
	s.members = append(s.members, m)
	s.run = s.run.Then(m.Run)
}

func (s *stretch) follow(b timeline.Boundary) {
	switch {
	case b.Cause == timeline.ByEnd:
		s.ends = append(s.ends, b)
	case s.cut == nil:
		s.cut = &b
	}
}

// divide splits a tail at its boundaries and between sittings.
func divide(tail timeline.Tail, gap time.Duration) []stretch {
	members := slices.SortedFunc(slices.Values(tail.Members), func(a, b timeline.Member) int {
		return a.First.Compare(b.First)
	})
	boundaries := slices.SortedFunc(slices.Values(tail.Boundaries), func(a, b timeline.Boundary) int {
		return a.Place.Compare(b.Place)
	})

	// A batch id binds turns to their context whatever the clocks say, so
	// neither its end signal nor a pause divides them.
	named := tail.Context != ""
	var contextEnds []timeline.Boundary
	if named {
		isEnd := func(b timeline.Boundary) bool { return b.Cause == timeline.ByEnd }
		for _, b := range boundaries {
			if isEnd(b) {
				contextEnds = append(contextEnds, b)
			}
		}
		boundaries = slices.DeleteFunc(boundaries, isEnd)
	}

	var stretches []stretch
	// A context that recorded no turn, in a later sitting, says nothing of this one.
	unrelated := func(b timeline.Boundary) bool {
		return !named && b.TurnCount != nil && *b.TurnCount == 0 &&
			time.Unix(0, b.Place.At).Sub(stretches[len(stretches)-1].run.EndedAt) > gap
	}
	for _, m := range members {
		last := len(stretches) - 1
		begins := last < 0 || m.TurnID == "" ||
			!named && time.Unix(0, m.First.At).Sub(stretches[last].run.EndedAt) > gap
		for ; len(boundaries) > 0 && boundaries[0].Place.Compare(m.First) < 0; boundaries = boundaries[1:] {
			if last >= 0 && !unrelated(boundaries[0]) {
				stretches[last].follow(boundaries[0])
			}
			begins = true
		}
		if begins {
			stretches = append(stretches, stretch{})
		}
		stretches[len(stretches)-1].add(m)
	}
	if len(stretches) > 0 {
		for _, b := range slices.Concat(boundaries, contextEnds) {
			if !unrelated(b) {
				stretches[len(stretches)-1].follow(b)
			}
		}
	}
	return stretches
}

// withinLimits cuts a stretch where it reaches the most turns or the longest
// time that a batch may have. One that a limit already closed is left whole,
// because stragglers join their batch even past the limit.
func (s stretch) withinLimits(o Options) []stretch {
	if s.cut != nil && s.cut.Cause == timeline.ByLimit {
		return []stretch{s}
	}
	var pieces []stretch
	var piece stretch
	for i, m := range s.members {
		piece.add(m)
		final := i == len(s.members)-1
		full := piece.run.Turns >= o.MaxTurns
		if final {
			piece.ends, piece.cut = s.ends, s.cut
			full = full && s.cut == nil && len(s.ends) == 0
		} else {
			full = full || time.Duration(s.members[i+1].First.At-piece.run.First.At) >= o.MaxDuration
		}
		if full {
			piece.cut, piece.newCut = &timeline.Boundary{Cause: timeline.ByLimit, Place: m.Last}, true
		}
		if full || final {
			pieces, piece = append(pieces, piece), stretch{}
		}
	}
	return pieces
}

// inherit finds the stored batch that each stretch continues, so that batch
// ids outlive splits, merges and replaced turns. It also returns the stored
// batches that nothing continues.
func inherit(stretches []stretch, tail timeline.Tail) (before, emptied []timeline.Batch) {
	unclaimed := make(map[int]timeline.Batch, len(tail.Batches))
	for _, b := range tail.Batches {
		unclaimed[b.Part] = b
	}
	before = make([]timeline.Batch, len(stretches))
	for i, s := range stretches {
		for _, m := range s.members {
			if b, ok := unclaimed[m.Part]; ok {
				before[i] = b
				delete(unclaimed, m.Part)
				break
			}
		}
	}
	for _, b := range tail.Batches {
		if _, ok := unclaimed[b.Part]; ok {
			emptied = append(emptied, b)
		}
	}
	lastPart := tail.LastPart
	for i := range before {
		switch {
		case before[i].Part != 0:
		case len(emptied) > 0:
			before[i], emptied = emptied[0], emptied[1:]
		default:
			lastPart++
			before[i] = timeline.Batch{Part: lastPart, State: timeline.Open}
		}
	}
	return before, emptied
}
