package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

const (
	judgeDelay       = time.Second
	judgeConcurrency = 64
)

// judge has a slow judge rate each turn, with one call.
func (b *bench) judge(ctx context.Context) error {
	var judge slowJudge
	server := httptest.NewServer(&judge)
	defer server.Close()
	r, err := b.serve(ctx, "judge", setup{config: fmt.Sprintf(
		"judges: {default: {base_url: %q, model: slow, concurrency: %d}}\nmetrics: [{type: answer_relevance}]", server.URL, judgeConcurrency)})
	if err != nil {
		return err
	}
	defer r.close()
	// A whole number of rounds, so that the last can use every slot too.
	spec := b.workload(15)
	spec.Conversations *= judgeConcurrency / spec.Turns
	requests := slices.Collect(spec.Requests(spansPerRequest))
	c, err := r.measure(ctx, r.name, func() error {
		if err := r.sendAll(ctx, slices.Values(requests), inFlight); err != nil {
			return err
		}
		return r.await(ctx, 5*pollInterval, func() (bool, error) {
			results, err := r.db.count(ctx, "eval.scores")
			return results >= spec.TurnCount(), err
		})
	})
	if err != nil {
		return err
	}
	if err := errors.Join(r.drain(ctx), r.verify(ctx, spec)); err != nil {
		return err
	}
	if judge.overLimit.Load() {
		return fmt.Errorf("the judge had more than %d calls at once", judgeConcurrency)
	}
	rate, allowed := c.rate(spec.TurnCount()), judgeConcurrency/judgeDelay.Seconds()
	c.note(fmt.Sprintf("%d results from %d calls", spec.TurnCount(), judge.calls.Load()), spec.TurnCount())
	b.hold(fmt.Sprintf("Results with a judge that takes %s, %d at once", judgeDelay, judgeConcurrency),
		fmt.Sprintf("%.1f a second", rate), fmt.Sprintf(">= %.1f", 0.9*allowed), rate >= 0.9*allowed)
	return nil
}

type slowJudge struct {
	calls, active atomic.Int64
	overLimit     atomic.Bool
}

func (j *slowJudge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost { // the look for a model's shutdown date
		http.NotFound(w, r)
		return
	}
	j.calls.Add(1)
	if j.active.Add(1) > judgeConcurrency {
		j.overLimit.Store(true)
	}
	body, _ := io.ReadAll(r.Body) // a cut request gets an answer that verify refuses
	answer := judgetest.Agreeable(judgetest.Call{Schema: []byte(gjson.GetBytes(body, "response_format.json_schema.schema").Raw)})
	content, _ := json.Marshal(answer.Content)
	time.Sleep(judgeDelay)
	j.active.Add(-1)
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": %s}}]}`, content)
}
