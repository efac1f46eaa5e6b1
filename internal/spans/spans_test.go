package spans_test

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/spans"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const project = storetest.Project

// sent holds what was sent of each span, in protobuf.
type sent map[pcommon.SpanID]string

func encoded(span ptrace.Span) string {
	traces := ptrace.NewTraces()
	span.CopyTo(traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty())
	return string(storetest.Must(new(ptrace.ProtoMarshaler).MarshalTraces(traces)))
}

func (all sent) send(t *testing.T, s *storetest.Store, project string, requests iter.Seq[workload.Request]) {
	for request := range requests {
		traces := storetest.Must(new(ptrace.ProtoUnmarshaler).UnmarshalTraces(request.Body))
		for span := range telemetry.Spans(traces, time.Time{}) {
			all[span.SpanID()] = encoded(span.Span)
		}
		storetest.Check(t, s.Writer.Traces(t.Context(), project, traces))
	}
}

// expectWhole reads every stored span without the process's memory, as another replica would.
func (all sent) expectWhole(t *testing.T, s *storetest.Store) (count int) {
	t.Helper()
	spans.ForgetAll(t.Context(), inner.Of(s.Store))
	keys := storetest.Must(db.Collect[record.TraceKey](t.Context(), inner.Of(s.Store), `SELECT DISTINCT project, trace_id FROM eval.spans`))
	storetest.Check(t, s.EachTrace(t.Context(), keys, storage.TraceLimits{Spans: 1000, Bytes: 1 << 30}, func(stored storage.StoredTrace) error {
		for _, span := range stored.Trace.Spans {
			if count++; encoded(span.Span) != all[span.SpanID()] {
				t.Errorf("span %s did not come back as it was sent", span.SpanID())
			}
		}
		return nil
	}))
	s.Expect(`SELECT count(*) FROM eval.spans`, fmt.Sprint(count))
	return count
}

func TestAnAgentsSpansAreStoredSmallAndWhole(t *testing.T) {
	t.Parallel()
	s, all, agent := storetest.Open(t), sent{}, workload.StandardAgent(1, 6)
	all.send(t, s, project, workload.Pack(agent.Spans(), 4))
	// Each of these overlaps the last, and has one span that is new.
	agent.Conversations++
	all.send(t, s, project, workload.Pack(agent.Spans(), 25))
	if count := all.expectWhole(t, s); count != len(all) {
		t.Errorf("%d of %d spans are stored", count, len(all))
	}
	s.Expect(`SELECT sum(size) > 15 * sum(length(body)) FROM evaluator.bodies`, "t")
}

func TestTheViewShowsASpanAsItWasSent(t *testing.T) {
	t.Parallel()
	s, turn := storetest.Open(t), apptest.Turn("c", 1)
	tool := turn.Tool("a\x00" + strings.Repeat("é", 600))
	tool.Start += 123_456_789 * time.Nanosecond
	s.Send(turn, tool)
	s.Expect(`SELECT span_id, parent_span_id, length(name), extract(epoch FROM started_at) * 1e6, ended_at - started_at FROM eval.spans ORDER BY started_at`,
		fmt.Sprintf("%s||4|%d.000000|00:00:01", turn.SpanID(), apptest.Epoch.Add(turn.Start).UnixMicro()),
		fmt.Sprintf("%s|%s|513|%d.000000|00:00:00.001", tool.SpanID(), turn.SpanID(), apptest.Epoch.Add(tool.Start).UnixMicro()))
}

func TestRemovingSpansBreaksNoOtherAndLeavesNoText(t *testing.T) {
	t.Parallel()
	s, all, agent := storetest.Open(t), sent{}, workload.StandardAgent(2, 4)
	all.send(t, s, project, workload.Pack(agent.Spans(), 3))
	all.send(t, s, "shop", workload.Pack(agent.Spans(), 3))
	s.Expect(`SELECT count(*) FROM evaluator.bodies b JOIN evaluator.bodies t ON t.id = ANY(b.uses) AND t.project <> b.project`, "0")

	random := rand.New(rand.NewPCG(1, 2))
	keys := storetest.Must(db.Collect[record.TraceKey](t.Context(), inner.Of(s.Store), `SELECT DISTINCT project, trace_id FROM eval.spans WHERE project = $1`, project))
	for _, share := range []float64{0.2, 0.5, 1} {
		s.InTx(func(tx *storage.Tx) error {
			_, err := spans.Rewrite(t.Context(), inner.Of(tx), keys, func(conversation.SpanRef, ptrace.Traces) spans.Fate {
				if random.Float64() < share {
					return spans.Dropped
				}
				return spans.Kept
			})
			return err
		})
		all.expectWhole(t, s)
	}
	s.Expect(`SELECT DISTINCT project FROM evaluator.bodies`, "shop")
}

// Another replica may remove a text that this one remembers.
func TestASourceThatIsGoneOrGoingIsNotCopiedFrom(t *testing.T) {
	t.Parallel()
	s, all := storetest.Open(t), sent{}
	requests := slices.Collect(workload.Pack(workload.StandardAgent(3, 3).Spans(), 4))
	all.send(t, s, project, slices.Values(requests[:6]))
	s.InTx(func(tx *storage.Tx) error {
		storetest.Must(inner.Of(tx).Exec(t.Context(), `DELETE FROM evaluator.bodies`))
		all.send(t, s, project, slices.Values(requests[6:12]))
		return nil
	})
	all.expectWhole(t, s)
	s.Rows(`DELETE FROM evaluator.bodies`)
	all.send(t, s, project, slices.Values(requests[12:]))
	all.expectWhole(t, s)
}

func TestOldSpansGoWithTheirPart(t *testing.T) {
	t.Parallel()
	s, all := storetest.Open(t), sent{}
	requests := slices.Collect(workload.Pack(workload.StandardAgent(4, 3).Spans(), 4))
	expire := func() { storetest.Check(t, s.Expire(t.Context(), storage.Retention{Spans: 8 * time.Hour})) }
	all.send(t, s, project, slices.Values(requests[:9]))
	s.Process()
	s.Rows(`UPDATE evaluator.bodies SET received_at = received_at - interval '7 hours'`)
	expire()

	// What is sent again is known in the older part.
	all.send(t, s, project, slices.Values(requests))
	s.Expect(`SELECT part, sum(cardinality(names)) FROM evaluator.bodies GROUP BY 1 ORDER BY 1`, "1|36", "2|48")
	s.Rows(`UPDATE evaluator.bodies SET received_at = received_at - interval '61 minutes' WHERE part = 1`)

	// A long reader delays the drop, and nothing else.
	release := s.Lock("evaluator.bodies IN ACCESS SHARE MODE")
	expire()
	s.Expect(`SELECT count(*) FROM eval.spans`, "84")
	release()
	expire()
	s.Expect(`SELECT to_regclass('evaluator.bodies_1')`, "")
	if count := all.expectWhole(t, s); count != 48 {
		t.Errorf("%d spans are left", count)
	}
}

func TestSpansOfNoChatCanGoSooner(t *testing.T) {
	t.Parallel()
	s, turn := storetest.Open(t), apptest.Turn("", 1)
	query := apptest.Span{Trace: turn.Trace, Name: "SELECT", Parent: turn.Name}.With("db.system", "postgresql")
	s.Process(turn, query, apptest.Span{Trace: "health", Name: "GET /health"}, apptest.Span{Trace: "login", Name: "login"}.With("session.id", "c"))
	s.Send(apptest.Span{Trace: "ungrouped", Name: "ungrouped"})
	storetest.Check(t, s.Expire(t.Context(), storage.Retention{OtherSpans: time.Nanosecond}))
	s.Expect(`SELECT name FROM eval.spans ORDER BY name COLLATE "C"`, "SELECT", "login", "turn", "ungrouped")
	s.Process()
	storetest.Check(t, s.Expire(t.Context(), storage.Retention{OtherSpans: time.Nanosecond}))
	s.Expect(`SELECT count(*) FROM eval.spans`, "3")
}
