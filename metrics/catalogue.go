package metrics

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/params"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

const (
	modeLLM       = "llm"
	modeHeuristic = "heuristic"
)

// Entry describes one type of metric in one mode, as it is with default parameters.
type Entry struct {
	Type string `json:"type"`
	// Mode is "llm" or "heuristic", and empty for counts and users' own metrics.
	Mode      string                 `json:"mode"`
	Summary   string                 `json:"summary"`
	Scope     conversation.Scope     `json:"scope"`
	Direction conversation.Direction `json:"direction"`
	Threshold *float64               `json:"threshold"`
	// Parameters are the keys that it takes besides type, mode, name, threshold and strict.
	Parameters []Parameter `json:"parameters"`
}

// Parameter describes one key of a metric's spec.
type Parameter struct {
	Name string `json:"name"`
	// Kind is text, number, integer, boolean, list or map.
	Kind     string   `json:"kind"`
	Summary  string   `json:"summary"`
	Default  any      `json:"default"` // nil if it has none
	Choices  []string `json:"choices,omitempty"`
	Required bool     `json:"required"`
}

// Catalogue lists every metric that [New] can build, by type and then mode.
func Catalogue() []Entry {
	var list []Entry
	for _, k := range kinds() {
		e := k.Entry
		for _, p := range params.Describe(k.defaults) {
			e.Parameters = append(e.Parameters, Parameter(p))
		}
		list = append(list, e)
	}
	return list
}

// Default returns the specs of the suite that runs when none is configured.
// judged says whether a judge named "default" is available.
func Default(judged bool) []map[string]any {
	specs := []map[string]any{{"type": "non_answer"}, {"type": "degeneration"}}
	mode := modeHeuristic
	if judged {
		mode = modeLLM
	}
	for _, typ := range []string{"coherence", "user_frustration", "goal_completion"} {
		specs = append(specs, map[string]any{"type": typ, "mode": mode})
	}
	if judged {
		specs = append(specs, map[string]any{"type": "answer_relevance"})
	}
	return specs
}

// definition is how a file adds a metric to the catalogue: it calls define from init.
// P is the struct of its parameters, tagged as package params describes.
type definition[P any] struct {
	Type, Mode, Summary string
	Scope               conversation.Scope
	Direction           conversation.Direction
	// Threshold is the default one. If nil, it is 0.5 for a score in 0..1.
	Threshold *float64
	// Algorithm is part of the version. Raise it when a change of code changes scores.
	Algorithm int
	// Reads is what it needs of a turn to score it: by default, the input and the reply.
	Reads transcript.Parts
	// Unanswered metrics also run when the assistant said nothing.
	Unanswered bool
	// Unbounded metrics may score outside 0..1.
	Unbounded bool
	Defaults  P
	// Build makes the scorer. It passes word lists and prompts to s.dependsOn.
	Build func(p P, s *setup) (scorer, error)
}

// scorer computes a metric for a subject that the common rules let through.
type scorer func(context.Context, subject) ([]conversation.Result, error)

// local adapts a function that only computes, and gives one result.
func local(score func(subject) conversation.Result) scorer {
	return func(_ context.Context, sub subject) ([]conversation.Result, error) {
		return []conversation.Result{score(sub)}, nil
	}
}

// kind is a definition with its parameter type erased.
type kind struct {
	Entry
	algorithm             int
	reads                 transcript.Parts
	unanswered, unbounded bool
	defaults              any
	build                 func(p any, s *setup) (scorer, error)
}

var catalogue struct {
	sync.Mutex
	kinds []kind
}

func define[P any](d definition[P]) {
	if d.Threshold == nil && !d.Unbounded {
		d.Threshold = new(0.5)
	}
	add(kind{
		Entry:      Entry{Type: d.Type, Mode: d.Mode, Summary: d.Summary, Scope: d.Scope, Direction: d.Direction, Threshold: d.Threshold},
		algorithm:  d.Algorithm,
		reads:      cmp.Or(d.Reads, transcript.Both),
		unanswered: d.Unanswered,
		unbounded:  d.Unbounded,
		defaults:   d.Defaults,
		build:      func(p any, s *setup) (scorer, error) { return d.Build(p.(P), s) },
	})
}

func add(k kind) {
	catalogue.Lock()
	defer catalogue.Unlock()
	for _, other := range catalogue.kinds {
		if other.Type == k.Type && (other.Mode == k.Mode || other.Mode == "" || k.Mode == "") {
			panic(fmt.Sprintf("metrics: type %q is already registered", k.Type))
		}
	}
	catalogue.kinds = append(catalogue.kinds, k)
	// Descending modes put llm, the default where there is a choice, first.
	slices.SortFunc(catalogue.kinds, func(a, b kind) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(b.Mode, a.Mode))
	})
}

func kinds() []kind {
	catalogue.Lock()
	defer catalogue.Unlock()
	return slices.Clone(catalogue.kinds)
}
