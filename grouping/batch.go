package grouping

import (
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
)

// Plan is what a timeline's tail should become.
type Plan struct {
	// Batches holds the tail's batches in order, then those left without turns.
	Batches []timeline.Batch
	// Members are the tail's members, each with its part and position.
	Members []timeline.Member
	// Cuts are new limit cuts, to be stored so that they never move.
	Cuts []timeline.Boundary
}

// Batches divides a timeline's turns into batches and decides which are closed at
// the time now. Apart from limit cuts, parts and revision numbers, the outcome
// does not depend on the order in which turns and signals arrived.
func Batches(tail timeline.Tail, now time.Time, o Options) Plan {
	var plan Plan
	var segments []segment
	for _, s := range divide(tail, o.Gap) {
		for _, piece := range s.withinLimits(o) {
			if piece.newCut {
				piece.cut.ArrivedAt = now
				plan.Cuts = append(plan.Cuts, *piece.cut)
			}
			segments = append(segments, piece)
		}
	}

	before, emptied := inherit(segments, tail)
	prior := tail.Prior
	for i, s := range segments {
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

// segment is the turns of one batch and the boundaries that follow them.
type segment struct {
	members []timeline.Member
	run     timeline.Run
	ends    []timeline.Boundary
	cut     *timeline.Boundary
	newCut  bool
}

func (s *segment) add(m timeline.Member) {
	s.members = append(s.members, m)
	s.run = s.run.Then(m.Run)
}

func (s *segment) follow(b timeline.Boundary) {
	switch {
	case b.Cause == timeline.ByEnd:
		s.ends = append(s.ends, b)
	case s.cut == nil:
		s.cut = &b
	}
}

// divide splits a tail at its boundaries and between sittings.
func divide(tail timeline.Tail, gap time.Duration) []segment {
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

	var segments []segment
	// A context that recorded no turn, in a later sitting, says nothing of this one.
	unrelated := func(b timeline.Boundary) bool {
		return !named && b.TurnCount != nil && *b.TurnCount == 0 &&
			time.Unix(0, b.Place.At).Sub(segments[len(segments)-1].run.EndedAt) > gap
	}
	for _, m := range members {
		last := len(segments) - 1
		begins := last < 0 || m.TurnID == "" ||
			!named && time.Unix(0, m.First.At).Sub(segments[last].run.EndedAt) > gap
		for ; len(boundaries) > 0 && boundaries[0].Place.Compare(m.First) < 0; boundaries = boundaries[1:] {
			if last >= 0 && !unrelated(boundaries[0]) {
				segments[last].follow(boundaries[0])
			}
			begins = true
		}
		if begins {
			segments = append(segments, segment{})
		}
		segments[len(segments)-1].add(m)
	}
	if len(segments) > 0 {
		for _, b := range slices.Concat(boundaries, contextEnds) {
			if !unrelated(b) {
				segments[len(segments)-1].follow(b)
			}
		}
	}
	return segments
}

// withinLimits cuts a segment where it reaches the most turns or the longest
// time that a batch may have. One that a limit already closed is left whole,
// because stragglers join their batch even past the limit.
func (s segment) withinLimits(o Options) []segment {
	if s.cut != nil && s.cut.Cause == timeline.ByLimit {
		return []segment{s}
	}
	var pieces []segment
	var piece segment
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
			pieces, piece = append(pieces, piece), segment{}
		}
	}
	return pieces
}

// inherit finds the stored batch that each segment continues, so that batch
// ids outlive splits, merges and replaced turns. It also returns the stored
// batches that nothing continues.
func inherit(segments []segment, tail timeline.Tail) (before, emptied []timeline.Batch) {
	unclaimed := make(map[int]timeline.Batch, len(tail.Batches))
	for _, b := range tail.Batches {
		unclaimed[b.Part] = b
	}
	before = make([]timeline.Batch, len(segments))
	for i, s := range segments {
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
