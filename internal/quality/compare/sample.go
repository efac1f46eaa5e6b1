package compare

import (
	"cmp"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
)

// Observation is one result that has a score or a verdict.
type Observation struct {
	// At is when its subject started, in Unix seconds.
	At           int64
	Conversation uint32
	// Scored says that it has a Score, and Graded that it either Failed or passed.
	Scored, Graded, Failed bool
	Weight, Score          float64
	// Pairs are its subject's dimensions, as places in Sample.Pairs.
	Pairs []int32
}

// Sample is the results of one measure in a part of the traffic.
type Sample struct {
	rollup.Measure
	// Observations of one conversation are next to each other.
	Observations []Observation
	// Pairs are written as language=de. App and version are among them.
	Pairs []string
}

// Tally sums observations. Add those of one conversation one after another.
type Tally struct{ failures, scores Sums }

// Add counts an observation.
func (t *Tally) Add(o *Observation) {
	if o.Graded {
		t.failures.Add(o.Conversation, o.Weight, o.failure())
	}
	if o.Scored {
		t.scores.Add(o.Conversation, o.Weight, o.Score)
	}
}

// AddResult is Add for a result that is ok.
func (t *Tally) AddResult(conversation uint32, r *rollup.Result) {
	if r.Outcome > rollup.Ungraded {
		t.failures.Add(conversation, r.Weight, float64(r.Outcome-rollup.Passed))
	}
	if r.Scored {
		t.scores.Add(conversation, r.Weight, r.Score)
	}
}

// Side returns the failure rate and the mean so far.
func (t *Tally) Side() Side { return Side{t.failures.Rate(), t.scores.Mean()} }

func (o *Observation) failure() float64 {
	if o.Failed {
		return 1
	}
	return 0
}

// Side returns the sample's failure rate and mean.
func (s *Sample) Side() Side {
	var t Tally
	for i := range s.Observations {
		t.Add(&s.Observations[i])
	}
	return t.Side()
}

// Where returns the part of the sample that keep chooses.
func (s *Sample) Where(keep func(*Observation) bool) *Sample {
	part := &Sample{Measure: s.Measure, Pairs: s.Pairs}
	for i := range s.Observations {
		if keep(&s.Observations[i]) {
			part.Observations = append(part.Observations, s.Observations[i])
		}
	}
	return part
}

// Having returns the part of the sample that has all these pairs.
func (s *Sample) Having(pairs ...string) *Sample {
	places := rollup.Places(s.Pairs, pairs)
	return s.Where(func(o *Observation) bool { return rollup.HasAll(o.Pairs, places) })
}

// Observe returns a result as an observation.
func Observe(s *rollup.Subject, r *rollup.Result) Observation {
	return Observation{
		At: s.At, Conversation: s.Conversation, Pairs: s.Pairs, Weight: r.Weight, Score: r.Score,
		Scored: r.Scored, Graded: r.Outcome == rollup.Passed || r.Outcome == rollup.Failed, Failed: r.Outcome == rollup.Failed,
	}
}

// SampleOf returns one measure's results for the subjects that keep chooses.
func SampleOf(t *rollup.Traffic, measure int32, keep func(*rollup.Subject) bool) *Sample {
	sample := &Sample{Measure: t.Measures[measure], Pairs: t.Pairs}
	for s := range t.ByConversation() {
		for i := range s.Results {
			if r := &s.Results[i]; r.Measure == measure && r.Outcome >= rollup.Ungraded && keep(s) {
				sample.Observations = append(sample.Observations, Observe(s, r))
			}
		}
	}
	return sample
}

// The measures that need no metric. A metric of the same name comes first.
const (
	TurnErrors = "turn_errors"
	ToolErrors = "tool_errors"
	Latency    = "latency"
	Cost       = "cost"
)

// BuiltIn lists them.
var BuiltIn = []string{TurnErrors, ToolErrors, Latency, Cost}

func builtInSample(t *rollup.Traffic, f filter.Filter) *Sample {
	name := f.Metric
	sample := &Sample{Pairs: t.Pairs, Measure: rollup.Measure{Metric: name, Name: name, Scope: conversation.ScopeTurn, Direction: conversation.LowerIsBetter}}
	for s := range t.ByConversation() {
		add := func(graded, failed bool, score float64) {
			sample.Observations = append(sample.Observations, Observation{
				At: s.At, Conversation: s.Conversation, Pairs: s.Pairs, Weight: 1, Score: score, Scored: !graded, Graded: graded, Failed: failed,
			})
		}
		switch {
		case !s.IsTurn:
		case name == TurnErrors:
			add(true, s.Failed, 0)
		case name == ToolErrors:
			sample.addCalls(s, f.Tool)
		case name == Latency && s.Millis > 0:
			add(false, false, float64(s.Millis)/1000)
		case name == Cost && s.Cost > 0:
			add(false, false, s.Cost)
		}
	}
	return sample
}

// addCalls observes a turn's calls of one tool, or of all. A call has the turn's pairs, less its other tools.
func (s *Sample) addCalls(turn *rollup.Subject, only string) {
	var shared, calls []int32
	failures := map[string]int{}
	for _, pair := range turn.Pairs {
		switch name, tool := dimension.Split(s.Pairs[pair]); {
		case name == dimension.FailedTool:
			failures[tool]++
		case name != dimension.Tool:
			shared = append(shared, pair)
		case only == "" || tool == only:
			calls = append(calls, pair)
		}
	}
	for _, call := range calls {
		_, tool := dimension.Split(s.Pairs[call])
		failures[tool]--
		s.Observations = append(s.Observations, Observation{
			At: turn.At, Conversation: turn.Conversation, Pairs: append(slices.Clip(shared), call), Weight: 1, Graded: true, Failed: failures[tool] >= 0,
		})
	}
}

func samplesOf(t *rollup.Traffic, f filter.Filter) (samples []*Sample) {
	for i := range t.Measures {
		samples = append(samples, SampleOf(t, int32(i), func(*rollup.Subject) bool { return true }))
	}
	if len(samples) == 0 && slices.Contains(BuiltIn, f.Metric) {
		samples = append(samples, builtInSample(t, f))
	}
	slices.SortFunc(samples, func(a, b *Sample) int {
		return cmp.Or(cmp.Compare(a.Metric, b.Metric), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
	return slices.DeleteFunc(samples, func(s *Sample) bool { return len(s.Observations) == 0 })
}
