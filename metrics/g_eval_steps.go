package metrics

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// stepWriter has the judge turn g_eval's task and criteria into steps, once.
type stepWriter struct {
	prompt string
	// busy guards known, and lets a waiter give up when its context ends.
	busy  chan struct{}
	known []string
}

// newStepWriter takes the task and criteria from the rubric so far.
func newStepWriter(jm *judgedMetric) *stepWriter {
	return &stepWriter{prompt: strings.Join(jm.rubric, "\n\n") + "\n\n" + jm.prompt("g_eval_steps"), busy: make(chan struct{}, 1)}
}

func (w *stepWriter) steps(ctx context.Context, run *judgeRun) ([]string, error) {
	select {
	case w.busy <- struct{}{}:
		defer func() { <-w.busy }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if w.known != nil {
		return w.known, nil
	}
	var steps []string
	var err, generateErr error
	generate := func(ctx context.Context) ([]string, error) {
		steps, generateErr = w.generate(ctx, run)
		return steps, generateErr
	}
	if run.env.Steps == nil {
		steps, err = generate(ctx)
	} else {
		steps, err = run.env.Steps.Steps(ctx, digest(run.preamble, w.prompt, run.model(), run.Temperature, run.ReasoningEffort), generate)
	}
	switch {
	case err == nil:
		w.known = steps
	case generateErr == nil:
		err = judge.MarkTransient(err, 0) // The store failed, not the judge.
	}
	return steps, err
}

func (w *stepWriter) generate(ctx context.Context, run *judgeRun) ([]string, error) {
	want := shape.Object{}.With("steps", shape.List{Of: itemShape, Min: 1, Max: 6})
	a, err := run.send(ctx, run.request(w.prompt, want), want)
	if err != nil {
		return nil, err
	}
	var steps []string
	for _, step := range gjson.GetBytes(a.JSON, "steps").Array() {
		if !transcript.Blank(step.Str) {
			steps = append(steps, step.Str)
		}
	}
	if steps == nil {
		return nil, fmt.Errorf("%w: every step is blank", judge.ErrMalformed)
	}
	return steps, nil
}
