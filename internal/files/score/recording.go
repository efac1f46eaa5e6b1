package score

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
)

// Everything in a recording arrived at once, so long ago that every timer has run out.
var (
	arrival    = time.Unix(1, 0)
	afterwards = arrival.AddDate(1000, 0, 0)
)

// recording collects OTLP records into traces, dropping repeats as the server's storage does.
type recording struct {
	traces   []telemetry.Trace
	position map[pcommon.TraceID]int
	spans    map[spanKey]bool
	logRuns  map[[sha256.Size]byte]bool
}

type spanKey struct {
	trace pcommon.TraceID
	span  pcommon.SpanID
}

func (r *recording) add(record input.Record) error {
	if r.position == nil {
		r.position, r.spans, r.logRuns = map[pcommon.TraceID]int{}, map[spanKey]bool{}, map[[sha256.Size]byte]bool{}
	}
	if record.Logs != nil {
		return r.addLogs(*record.Logs)
	}
	for span := range telemetry.Spans(*record.Traces, arrival) {
		if key := (spanKey{span.TraceID(), span.SpanID()}); !r.spans[key] {
			r.spans[key] = true
			trace := r.trace(key.trace)
			trace.Spans = append(trace.Spans, span)
		}
	}
	return nil
}

// addLogs tells repeats by all that a request holds for one span, since single
// records have no ids and may rightly be equal.
func (r *recording) addLogs(logs plog.Logs) error {
	var runs [][]telemetry.Log
	position := map[spanKey]int{}
	for record := range telemetry.Logs(logs, arrival) {
		if !grouping.WantsLog(record) {
			continue
		}
		key := spanKey{record.TraceID(), record.SpanID()}
		if _, known := position[key]; !known || key.trace.IsEmpty() {
			position[key], runs = len(runs), append(runs, nil)
		}
		runs[position[key]] = append(runs[position[key]], record)
	}
	for _, run := range runs {
		body, err := telemetry.EncodeLogs(run)
		if err != nil {
			return err
		}
		digest, id := sha256.Sum256(body), run[0].TraceID()
		if id.IsEmpty() {
			id = pcommon.TraceID(digest[:len(id)])
		}
		if !r.logRuns[digest] {
			r.logRuns[digest] = true
			trace := r.trace(id)
			trace.Logs = append(trace.Logs, run...)
		}
	}
	return nil
}

func (r *recording) trace(id pcommon.TraceID) *telemetry.Trace {
	if _, known := r.position[id]; !known {
		r.position[id], r.traces = len(r.traces), append(r.traces, telemetry.Trace{ID: id})
	}
	return &r.traces[r.position[id]]
}

// conversations returns the batches and the loose turns, in the order they began.
func (r *recording) conversations(options grouping.Options) ([]Conversation, error) {
	if r.position == nil {
		return nil, nil
	}
	found := grouping.Turns(r.traces, options)
	if len(found.Turns) == 0 {
		return nil, r.whyNoTurn(options)
	}

	var conversations []Conversation
	tails := map[timeline.Key]*timeline.Tail{}
	turns := map[string]conversation.Turn{}
	for i, turn := range found.Turns {
		if turn.ConversationID == "" {
			conversations = append(conversations, Conversation{Loose: true, Batch: conversation.Batch{
				Goal: turn.Goal, Turns: []conversation.Turn{turn.Turn},
			}})
			continue
		}
		key := laneOf(turn.ConversationID, turn.BatchID)
		if tails[key] == nil {
			tails[key] = &timeline.Tail{Key: key}
		}
		member := timeline.MemberOf(&turn.Turn, turn.Goal, arrival)
		member.TurnID = strconv.Itoa(i)
		tails[key].Members, turns[member.TurnID] = append(tails[key].Members, member), turn.Turn
	}
	for _, end := range found.Ends {
		if tail := tails[laneOf(end.ConversationID, end.BatchID)]; tail != nil {
			tail.Boundaries = append(tail.Boundaries, timeline.Boundary{
				Cause: timeline.ByEnd, Place: timeline.PlaceAfter(end.At), ArrivedAt: arrival,
				Failed: end.Failed, TurnCount: end.TurnCount, Goal: end.Goal,
			})
		}
	}
	for _, tail := range tails {
		conversations = append(conversations, batchesOf(*tail, turns, options)...)
	}
	start := func(c Conversation) timeline.Place { return timeline.PlaceOf(c.Turns[0].StartedAt, c.Turns[0].Root) }
	slices.SortFunc(conversations, func(a, b Conversation) int { return start(a).Compare(start(b)) })
	return conversations, nil
}

// laneOf uses the default project, so that batch ids are those a server would give.
func laneOf(conversationID, batchID string) timeline.Key {
	return timeline.Key{Project: "default", ConversationID: conversationID, Context: batchID}
}

func batchesOf(tail timeline.Tail, turns map[string]conversation.Turn, options grouping.Options) []Conversation {
	plan := grouping.Batches(tail, afterwards, options)
	turnsOf := map[int][]conversation.Turn{}
	for _, member := range plan.Members {
		turnsOf[member.Part] = append(turnsOf[member.Part], turns[member.TurnID])
	}
	conversations := make([]Conversation, len(plan.Batches))
	for i, batch := range plan.Batches {
		conversations[i] = Conversation{Aborted: batch.State == timeline.Aborted, Batch: conversation.Batch{
			ConversationID: tail.ConversationID, ID: tail.BatchID(batch.Part), Goal: batch.FinalGoal, Turns: turnsOf[batch.Part],
		}}
	}
	return conversations
}

func (r *recording) whyNoTurn(options grouping.Options) error {
	if len(r.traces) == 0 {
		return errors.New("the OTLP records hold no spans")
	}
	counts := map[string]int{}
	for _, trace := range grouping.Inspect(r.traces, options) {
		counts[trace.NoTurn]++
	}
	commonest := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
	return fmt.Errorf("no trace holds a turn; for %d of %d, %s", counts[commonest], len(r.traces), commonest)
}
