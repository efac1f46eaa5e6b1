package batches

import (
	"context"
	"math"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/data/turnrow"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// LaneChange says that something changed in a timeline at or after a time.
type LaneChange struct {
	timeline.Key
	// From is in Unix nanoseconds by the application's clock.
	From int64
	// TurnsChanged is the earliest start of a turn or boundary that came or
	// went. It is Unchanged when only a timer is due.
	TurnsChanged int64
}

// Unchanged is later than any turn.
const Unchanged = math.MaxInt64

// DueLanes returns the timelines whose timers are longest overdue. It locks nothing.
func (t Tx) DueLanes(ctx context.Context, limit int) ([]LaneChange, error) {
	changes, err := db.Collect[LaneChange](ctx, t.tx, `
		SELECT project, conversation_id, context_id, min(first_ns), $2::bigint
		FROM (SELECT * FROM evaluator.batches WHERE due_at <= now() ORDER BY due_at LIMIT $1) due
		GROUP BY 1, 2, 3 ORDER BY min(due_at)`, limit, int64(Unchanged))
	return changes, db.Wrap("find due batches", err)
}

// Tails reads what the changes can affect: in each timeline, the last batch that
// starts before the change, and all later ones. Only batches that reach the
// change have their turns read; the others come folded. The caller holds the
// conversations' locks.
func (t Tx) Tails(ctx context.Context, changes []LaneChange) ([]timeline.Tail, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	tails := make([]timeline.Tail, len(changes))
	keys := []any{
		db.Column(changes, func(c *LaneChange) string { return c.Project }),
		db.Column(changes, func(c *LaneChange) string { return c.ConversationID }),
		db.Column(changes, func(c *LaneChange) string { return c.Context }),
	}
	anchors, err := t.readAnchors(ctx, keys, changes, tails)
	if err != nil {
		return nil, db.Wrap("read timelines", err)
	}
	keys = append(keys, anchors)
	if err := t.readBatches(ctx, keys, anchors, tails); err != nil {
		return nil, db.Wrap("read batches", err)
	}
	if err := t.readBoundaries(ctx, keys, tails); err != nil {
		return nil, db.Wrap("read boundaries", err)
	}
	return tails, db.Wrap("read the turns of batches", t.readMembers(ctx, changes, tails))
}

const (
	fromTimelines = ` FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[])
		WITH ORDINALITY AS k(project, conversation_id, context_id, from_ns, n)`
	InTimeline = ` b.conversation_id = k.conversation_id AND b.context_id = k.context_id AND b.project = k.project`
)

// readAnchors returns the time at which each tail begins.
func (t Tx) readAnchors(ctx context.Context, keys []any, changes []LaneChange, tails []timeline.Tail) ([]int64, error) {
	anchors := make([]int64, len(changes))
	var n, lastPart int
	var anchor *int64
	var unsettled *time.Time
	return anchors, db.Each(ctx, t.tx, `
		SELECT n,
		       (SELECT first_ns FROM evaluator.batches b WHERE`+InTimeline+` AND first_ns < from_ns AND turn_count > 0
		        ORDER BY first_ns DESC LIMIT 1),
		       coalesce((SELECT part FROM evaluator.batches b WHERE`+InTimeline+` ORDER BY part DESC LIMIT 1), 0),
		       (SELECT min(arrived_at) FROM evaluator.queue WHERE conversation_key = k.hint AND failures < 2)
		FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::bigint[])
		     WITH ORDINALITY AS k(project, conversation_id, context_id, from_ns, hint, n)`,
		append(keys[:3:3],
			db.Column(changes, func(c *LaneChange) int64 { return c.From }),
			db.Column(changes, func(c *LaneChange) int64 {
				return record.ConversationHash(record.ConversationKey{Project: c.Project, ID: c.ConversationID})
			})),
		[]any{&n, &anchor, &lastPart, &unsettled},
		func() error {
			tail := &tails[n-1]
			tail.Key, tail.LastPart = changes[n-1].Key, lastPart
			anchors[n-1] = math.MinInt64
			if anchor != nil {
				anchors[n-1] = *anchor
			}
			if unsettled != nil {
				tail.UnsettledSince = *unsettled
			}
			return nil
		})
}

func (t Tx) readBatches(ctx context.Context, keys []any, anchors []int64, tails []timeline.Tail) error {
	var n int
	var b timeline.Batch
	var latency int64
	var dueAt *time.Time
	return db.Each(ctx, t.tx, `
		SELECT n, part, prior_turns, turn_count, first_ns, first_tie, last_ns, last_tie, ended_at, arrived_at, digest,
		       turn_goal, app, app_version, user_id, latency_ns, input_tokens, output_tokens, cost, turn_flags,
		       state, closed_by, incomplete, goal, revision, closed_digest, due_at`+fromTimelines+`,
		     LATERAL (SELECT * FROM evaluator.batches b WHERE`+InTimeline+` AND first_ns >= from_ns OFFSET 0) b
		ORDER BY n, first_ns, first_tie COLLATE "C"`,
		keys,
		[]any{&n, &b.Part, &b.Prior, &b.Turns, &b.First.At, &b.First.Tie, &b.Last.At, &b.Last.Tie, &b.EndedAt, &b.ArrivedAt, &b.Digest,
			&b.Goal, &b.App, &b.AppVersion, &b.UserID, &latency, &b.Usage.InputTokens, &b.Usage.OutputTokens, &b.Usage.Cost, &b.Flags,
			&b.State, &b.ClosedBy, &b.Incomplete, &b.FinalGoal, &b.Revision, &b.ClosedDigest, &dueAt},
		func() error {
			b.Latency = time.Duration(latency)
			if dueAt != nil {
				b.DueAt = *dueAt
			}
			if b.First.At == anchors[n-1] && len(tails[n-1].Batches) == 0 {
				tails[n-1].Prior = b.Prior
			}
			tails[n-1].Batches = append(tails[n-1].Batches, b)
			b = timeline.Batch{}
			return nil
		})
}

func (t Tx) readBoundaries(ctx context.Context, keys []any, tails []timeline.Tail) error {
	var n int
	var b timeline.Boundary
	// The end signal of a named context counts wherever its clock puts it.
	return db.Each(ctx, t.tx, `
		SELECT n, cause, place_ns, place_tie, arrived_at, failed, turn_count, goal`+fromTimelines+`, LATERAL (
			SELECT * FROM evaluator.boundaries b
			WHERE`+InTimeline+` AND place_ns >= CASE k.context_id WHEN '' THEN from_ns ELSE -9223372036854775807 END
			UNION ALL
			SELECT * FROM evaluator.boundaries b
			WHERE b.conversation_id = k.conversation_id AND b.context_id IS NULL AND b.project = k.project AND place_ns >= from_ns
			OFFSET 0) b
		ORDER BY digest`,
		keys, []any{&n, &b.Cause, &b.Place.At, &b.Place.Tie, &b.ArrivedAt, &b.Failed, &b.TurnCount, &b.Goal},
		func() error {
			tails[n-1].Boundaries = append(tails[n-1].Boundaries, b)
			b = timeline.Boundary{}
			return nil
		})
}

func (t Tx) readMembers(ctx context.Context, changes []LaneChange, tails []timeline.Tail) error {
	type unfolded struct {
		tail *timeline.Tail
		part int
	}
	var reads []unfolded
	for i := range tails {
		tail := &tails[i]
		for _, b := range tail.Batches {
			switch {
			case b.Turns == 0:
			case b.Last.At < changes[i].TurnsChanged:
				tail.Members = append(tail.Members, timeline.Member{Run: b.Run, Part: b.Part, Position: 1})
			default:
				reads = append(reads, unfolded{tail, b.Part})
			}
		}
	}
	if len(reads) == 0 {
		return nil
	}
	var (
		n, position int
		goal        string
		arrivedAt   time.Time
		scanner     turnrow.Scanner
	)
	return db.Each(ctx, t.tx, `
		SELECT n, t.position, coalesce(t.goal, ''), t.arrived_at, `+turnrow.Summary+`
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[])
		     WITH ORDINALITY AS k(project, conversation_id, context_id, batch_id, n),
		     LATERAL (SELECT * FROM evaluator.turns b WHERE`+InTimeline+` AND batch_id = k.batch_id AND is_current OFFSET 0) t`,
		[]any{
			db.Column(reads, func(r *unfolded) string { return r.tail.Project }),
			db.Column(reads, func(r *unfolded) string { return r.tail.ConversationID }),
			db.Column(reads, func(r *unfolded) string { return r.tail.Context }),
			db.Column(reads, func(r *unfolded) string { return r.tail.BatchID(r.part) }),
		},
		append([]any{&n, &position, &goal, &arrivedAt}, scanner.Summary()...),
		func() error {
			read := reads[n-1]
			member := timeline.MemberOf(new(scanner.Take()), goal, arrivedAt)
			member.Part, member.Position = read.part, position
			read.tail.Members = append(read.tail.Members, member)
			return nil
		})
}
