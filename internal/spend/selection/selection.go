// Package selection decides which subjects a metric scores, by the metric's
// when and sample.
package selection

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// The keys of a metric's entry that make its rule.
const (
	whenKey   = "when"
	sampleKey = "sample"
)

// Rule is one metric's when and sample. It is safe for concurrent use.
type Rule struct {
	// Either may be nil.
	when, sample *expression
	// probability applies where sample is nil.
	probability float64
}

// Subject is the turn or batch to decide on.
type Subject struct {
	Project, ID string
	Batch       conversation.Batch
	// Results gives those of a metric that only computes, whatever that metric's own rule.
	Results func(metrics.Metric) []conversation.Result
}

// Decision is what a rule made of a subject.
type Decision struct {
	// Probability is the chance that the subject had, which is 0 if it was filtered.
	Probability      float64
	Filtered, Chosen bool
	// Reason says why the subject was not chosen.
	Reason string
}

// Split parts a metric's entry into what decides its results and what decides
// its subjects, since the latter must not change its version.
func Split(entry map[string]any) (metric, rule map[string]any) {
	metric, rule = map[string]any{}, map[string]any{}
	for key, value := range entry {
		if key == whenKey || key == sampleKey {
			rule[key] = value
		} else {
			metric[key] = value
		}
	}
	return metric, rule
}

// New builds the rule of a metric of that scope in the suite. A fault is a [*metrics.ParamError].
func New(spec map[string]any, scope conversation.Scope, suite []metrics.Metric) (*Rule, error) {
	r := &Rule{probability: 1}
	var err error
	if value, ok := spec[whenKey]; ok {
		if r.when, err = compileWhen(value, scope, suite); err != nil {
			return nil, &metrics.ParamError{Key: whenKey, Err: err}
		}
	}
	if value, ok := spec[sampleKey]; ok {
		if err = r.setSample(value, scope, suite); err != nil {
			return nil, &metrics.ParamError{Key: sampleKey, Err: err}
		}
	}
	return r, nil
}

func compileWhen(value any, scope conversation.Scope, suite []metrics.Metric) (*expression, error) {
	switch value := value.(type) {
	case bool:
		return compileCondition(strconv.FormatBool(value), scope, suite)
	case string:
		return compileCondition(value, scope, suite)
	}
	return nil, errors.New(`must be an expression, such as app == "support"`)
}

func (r *Rule) setSample(value any, scope conversation.Scope, suite []metrics.Metric) (err error) {
	if source, ok := value.(string); ok {
		if r.sample, err = compileNumber(source, scope, suite); err != nil {
			return fmt.Errorf("must be a probability such as 0.05, or an expression that gives one: %w", err)
		}
		if len(r.sample.names) > 0 {
			return nil
		}
		if value, err = r.sample.run(r.sample.facts(Subject{Batch: conversation.Batch{Turns: make([]conversation.Turn, 1)}})); err != nil {
			return err
		}
		r.sample = nil
	}
	r.probability, err = asProbability(value)
	return err
}

func asProbability(value any) (float64, error) {
	p := math.NaN()
	switch value := value.(type) {
	case int:
		p = float64(value)
	case float64:
		p = value
	}
	if p >= 0 && p <= 1 {
		return p, nil
	}
	return 0, fmt.Errorf("must be a probability from 0 to 1, such as 0.05, not %s", show(value))
}

// Decide applies when, and then sample. The error is that of an expression.
func (r *Rule) Decide(s Subject) (Decision, error) {
	if r.when != nil {
		facts := r.when.facts(s)
		value, err := r.when.run(facts)
		if err != nil {
			return Decision{}, fmt.Errorf("when failed: %w", err)
		}
		if value != true {
			return Decision{Filtered: true, Reason: "filtered: when is false" + r.when.seen(facts)}, nil
		}
	}
	p := r.probability
	if r.sample != nil {
		value, err := r.sample.run(r.sample.facts(s))
		if err == nil {
			p, err = asProbability(value)
		}
		if err != nil {
			return Decision{}, fmt.Errorf("sample failed: %w", err)
		}
	}
	if draw(s) >= p {
		return Decision{Probability: p, Reason: "sampled out"}, nil
	}
	return Decision{Probability: p, Chosen: true}, nil
}

// draw is uniform on [0, 1), and the same for every turn, batch and metric of
// a conversation. Changing it would change which stored conversations a backfill chooses.
func draw(s Subject) float64 {
	unit := s.Batch.ConversationID
	if unit == "" {
		unit = s.ID
	}
	return float64(uint64(ids.Hash("sample", s.Project, unit))>>11) / (1 << 53)
}
