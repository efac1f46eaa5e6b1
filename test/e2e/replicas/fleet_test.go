package replicas

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

// fleetConfig has a computed and a judged metric for each scope.
// It has no topics, since those depend on how much had arrived when they were fitted.
func fleetConfig(judge *judgetest.Server) string {
	return fmt.Sprintf(`
judges: {default: {base_url: %q, model: test-judge, timeout: 2s}}
topics: {every: 0s}
metrics: [{type: non_answer}, {type: answer_relevance}, {type: turn_count}, {type: coherence}]`, judge.URL)
}

// fleet is replicas on one database, which can be sent to while they are killed and started.
type fleet struct {
	replicas  []*apptest.Server
	addresses []atomic.Value
	// acknowledged and refused count answers; a dead replica's silence is a refusal.
	acknowledged, refused atomic.Int64
}

func startFleet(t *testing.T, size int, options apptest.Options) *fleet {
	t.Helper()
	f := &fleet{addresses: make([]atomic.Value, size)}
	for i := range size {
		replica := apptest.Serve(t, options)
		f.replicas, options.DatabaseURL = append(f.replicas, replica), replica.URL
		f.addresses[i].Store(replica.HTTP)
	}
	return f
}

func (f *fleet) kill(i int) {
	// Another test may be given the port.
	f.addresses[i].Store("")
	f.replicas[i].Kill()
}

func (f *fleet) restart(i int) {
	f.replicas[i].Start()
	f.addresses[i].Store(f.replicas[i].HTTP)
}

// post sends a request to a replica picked at random. The status is 0 if there was no answer.
func (f *fleet) post(ctx context.Context, body []byte) (status int, answer string) {
	defer func() {
		if status == http.StatusOK {
			f.acknowledged.Add(1)
		} else {
			f.refused.Add(1)
		}
	}()
	address := f.addresses[rand.N(len(f.addresses))].Load().(string)
	if address == "" {
		return 0, "the replica is dead"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+"/v1/traces", bytes.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// deliver retries a request as an exporter does: until it is acknowledged, and never after.
func (f *fleet) deliver(ctx context.Context, request workload.Request) error {
	for {
		switch status, answer := f.post(ctx, request.Body); {
		case status == http.StatusOK:
			return nil
		case status != 0 && status != http.StatusServiceUnavailable:
			return fmt.Errorf("an exporter would drop its spans on status %d: %q", status, answer)
		case ctx.Err() != nil:
			return fmt.Errorf("%w after status %d: %q", ctx.Err(), status, answer)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// spray delivers the requests in the background, and returns a function that waits for that.
func (f *fleet) spray(t *testing.T, requests []workload.Request, clients int) (wait func()) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*apptest.Patience)
	done := make(chan error, 1)
	go func() {
		defer cancel()
		var sending errgroup.Group
		sending.SetLimit(clients)
		for _, request := range requests {
			sending.Go(func() error { return f.deliver(ctx, request) })
		}
		done <- sending.Wait()
	}()
	return func() {
		t.Helper()
		if err := <-done; err != nil {
			t.Fatal(err)
		}
	}
}

func awaitCount(t *testing.T, what string, count *atomic.Int64, want int64) {
	t.Helper()
	apptest.Eventually(t, func() error {
		if got := count.Load(); got < want {
			return fmt.Errorf("%d %s, want %d", got, what, want)
		}
		return nil
	})
}

// scattered returns the workload in small requests, with each span moved far
// enough to part it from its trace and to put turns and end signals out of order.
func scattered(spec workload.Spec) []workload.Request {
	spans := slices.Collect(spec.Spans())
	random := rand.New(rand.NewPCG(spec.Seed, 1))
	for window := range slices.Chunk(spans, 300) {
		random.Shuffle(len(window), func(i, j int) { window[i], window[j] = window[j], window[i] })
	}
	return slices.Collect(workload.Pack(slices.Values(spans), 16))
}

func chats(seed uint64, conversations int) workload.Spec {
	spec := workload.Standard(seed, conversations)
	spec.Interleaved = 12
	return spec
}

// awaitScored waits until all the work of fleetConfig is done, and checks that each thing was done once.
func awaitScored(db *apptest.DB, spec workload.Spec) {
	turns, conversations := spec.TurnCount(), spec.Conversations
	db.Expect(`SELECT count(*) FROM eval.spans`, fmt.Sprint(spec.SpanCount()))
	db.AwaitGrouped()
	db.Await(`SELECT state, closed_by, turn_count, flags, count(*) FROM eval.conversations GROUP BY 1, 2, 3, 4`,
		fmt.Sprintf("closed|end|%d|{}|%d", spec.Turns, conversations))
	db.Await(`SELECT state, attempt, errors[cardinality(errors)]->>'error' FROM evaluator_jobs.river_job
		WHERE kind = 'evaluation' AND state <> 'completed' LIMIT 5`)

	// Every turn and batch has one current result for each metric, and it is of their latest revision.
	db.Expect(`
		SELECT metric, status, count(*), count(DISTINCT turn_id), bool_and(s.revision = CASE scope WHEN 'turn' THEN t.revision ELSE c.revision END)
		FROM eval.scores s
		LEFT JOIN eval.turns t ON t.id = s.turn_id
		LEFT JOIN eval.conversations c ON (c.conversation_id, c.batch_id) = (s.conversation_id, s.batch_id)
		GROUP BY 1, 2 ORDER BY 1`,
		fmt.Sprintf("answer_relevance|ok|%d|%[1]d|t", turns), fmt.Sprintf("coherence|ok|%d|%[1]d|t", conversations),
		fmt.Sprintf("non_answer|ok|%d|%[1]d|t", turns), fmt.Sprintf("turn_count|ok|%d|%[1]d|t", conversations))
	// Nor was any earlier revision scored twice.
	db.Expect(`SELECT metric, conversation_id, revision FROM eval.score_history
		GROUP BY metric, conversation_id, revision, CASE scope WHEN 'turn' THEN turn_id::text ELSE batch_id END HAVING count(*) > 1`)
	// A result links to the roots of its turns, in order, and to nothing else.
	db.Expect(`
		WITH wanted AS (
			SELECT s.id, 1 AS position, t.trace_id, t.span_id FROM eval.scores s JOIN eval.turns t ON t.id = s.turn_id WHERE scope = 'turn'
			UNION ALL
			SELECT s.id, t.position, t.trace_id, t.span_id FROM eval.scores s JOIN eval.turns t USING (conversation_id, batch_id) WHERE scope = 'conversation'),
		linked AS (SELECT s.id, position, trace_id, span_id FROM eval.scores s JOIN eval.score_links ON score_id = s.id)
		SELECT count(*), count(w.id), count(l.id) FROM wanted w FULL JOIN linked l USING (id, position, trace_id, span_id)`,
		fmt.Sprintf("%d|%[1]d|%[1]d", 4*turns))
}

// expectRowsOfOneReplica compares the views with those of one undisturbed
// replica that is sent the workload in order. Only what tells of arrival may
// differ. The fake judge's token counts show whether it was given the same text.
func expectRowsOfOneReplica(t *testing.T, db *apptest.DB, spec workload.Spec) {
	t.Helper()
	awaitScored(db, spec)
	one := startFleet(t, 1, apptest.Options{Config: fleetConfig(judgetest.Start(t, judgetest.Agreeable))})
	one.spray(t, slices.Collect(spec.Requests(256)), 1)()
	awaitScored(one.replicas[0].DB, spec)
	for view, ofArrival := range map[string]string{
		"eval.spans":         "received_at",
		"eval.turns":         "revision",
		"eval.conversations": "revision",
		// The result that probes a judge after an outage also shows the probe's tokens.
		"eval.scores": "id,revision,attempts,eval_trace_id,eval_span_id,created_at,judge_input_tokens,judge_output_tokens",
	} {
		query := fmt.Sprintf(`SELECT (to_jsonb(v) - '{%s}'::text[])::text FROM %s v ORDER BY 1`, ofArrival, view)
		got, want := append(db.Rows(query), ""), append(one.replicas[0].Rows(query), "")
		for i := range min(len(got), len(want)) {
			if got[i] != want[i] {
				t.Errorf("%s differs:\n got %s\nwant %s", view, cmp.Or(got[i], "no more rows"), cmp.Or(want[i], "no more rows"))
				break
			}
		}
	}
}
