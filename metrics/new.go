package metrics

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"

	"github.com/collector-evaluator/collector-evaluator/metrics/internal/params"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// common holds the keys that every metric takes.
type common struct {
	Type      string   `json:"type" required:"true"`
	Mode      string   `json:"mode"`
	Name      string   `json:"name"`
	Threshold *float64 `json:"threshold"`
	Strict    bool     `json:"strict"`
}

// setup is a metric under construction. A definition's Build may change the
// Info and reads, which start from the definition and the common keys.
type setup struct {
	Info
	env    Env
	spec   map[string]any
	strict bool
	reads  transcript.Parts
	// givenThreshold is the spec's own, or nil.
	givenThreshold *float64
	dependencies   []string
	// judged is set for a metric that asks a judge.
	judged *judgedMetric
	// A learned metric sets wish if it uses a stored model, and is built again with each as model.
	wish  *model.Wish
	model *model.Model
	// versionAt is set once the metric is built.
	versionAt func(threshold *float64) string
}

// dependsOn makes texts that decide the result part of the version.
func (s *setup) dependsOn(texts ...string) { s.dependencies = append(s.dependencies, texts...) }

// New builds a metric from its spec, which is one entry of the config's metrics
// list, such as {"type": "coherence", "threshold": 0.7}. A fault in one key is
// a [*ParamError]. The metric is safe for concurrent use.
func New(spec map[string]any, env Env) (Metric, error) { return build(spec, env, nil) }

func build(spec map[string]any, env Env, stored *model.Model) (Metric, error) {
	shared, own := map[string]any{}, maps.Clone(spec)
	for _, key := range params.Names(common{}) {
		if value, ok := own[key]; ok {
			shared[key] = value
			delete(own, key)
		}
	}
	decoded, fault := params.Decode(common{}, shared)
	if fault != nil {
		return nil, (*ParamError)(fault)
	}
	c := decoded.(common)
	if !isName(c.Name) {
		return nil, paramErrorf("name", "must be at most %d bytes, without control characters", maxNameBytes)
	}
	k, err := lookUp(c.Type, c.Mode)
	if err != nil {
		return nil, err
	}
	if err := checkKeys(k, own); err != nil {
		return nil, err
	}
	p, fault := params.Decode(k.defaults, own)
	if fault != nil {
		return nil, (*ParamError)(fault)
	}

	s := &setup{env: env, model: stored, spec: spec, strict: c.Strict, reads: k.reads, givenThreshold: c.Threshold, Info: Info{
		Name: cmp.Or(c.Name, k.Type), Type: k.Type, Scope: k.Scope, Direction: k.Direction,
		Threshold: cmp.Or(c.Threshold, k.Threshold),
	}}
	score, err := k.build(p, s)
	if err != nil {
		return nil, err
	}
	if t := s.Threshold; t != nil && !k.unbounded && (*t < 0 || *t > 1) {
		return nil, paramErrorf("threshold", "must be from 0 to 1, as the scores are, not %v", *t)
	}
	if s.strict && s.Direction == "" {
		return nil, paramErrorf("strict", "needs a direction, to tell the best score from the worst")
	}
	versioned := params.Versioned(p)
	s.versionAt = func(threshold *float64) string {
		return digest(k.Type, k.Mode, k.algorithm, s.Scope, s.Direction, threshold, s.strict, versioned, s.dependencies)
	}
	s.Version = s.versionAt(s.Threshold)
	return &built{
		rules:     rules{Info: s.Info, reads: s.reads, strict: s.strict, unanswered: k.unanswered, bounded: !k.unbounded},
		score:     score,
		judged:    s.judged,
		versionAt: s.versionAt,
		wish:      s.wish, spec: spec,
	}, nil
}

func lookUp(typ, mode string) (kind, error) {
	var types, modes []string
	for _, k := range kinds() {
		types = append(types, k.Type)
		if k.Type != typ {
			continue
		}
		if mode == "" || mode == k.Mode {
			return k, nil
		}
		modes = append(modes, k.Mode)
	}
	switch {
	case len(modes) == 0:
		return kind{}, paramErrorf("type", "there is no metric %q; the nearest is %q", typ, params.Nearest(typ, types))
	case modes[0] == "":
		return kind{}, paramErrorf("mode", "%s has no modes", typ)
	}
	return kind{}, paramErrorf("mode", "must be %s for %s, not %q", strings.Join(modes, " or "), typ, mode)
}

// upstreamKeys maps other libraries' names for parameters to ours, where spelling would not.
var upstreamKeys = map[string]string{
	"chatbot_role":        "role",
	"evaluation_criteria": "criteria",
	"evaluation_steps":    "steps",
	"strict_mode":         "strict",
	"reference_topics":    "topics",
	"reference_goal":      "goal",
}

func checkKeys(k kind, own map[string]any) error {
	valid := append(params.Names(k.defaults), params.Names(common{})...)
	for _, key := range slices.Sorted(maps.Keys(own)) {
		if slices.Contains(valid, key) {
			continue
		}
		nearest := upstreamKeys[key]
		if !slices.Contains(valid, nearest) {
			nearest = params.Nearest(key, valid)
		}
		for _, other := range kinds() {
			if other.Type == k.Type && slices.Contains(params.Names(other.defaults), key) {
				return paramErrorf(key, "%s takes this only with mode: %s", k.Type, other.Mode)
			}
		}
		return paramErrorf(key, "%s has no such parameter; the nearest is %q", k.Type, nearest)
	}
	return nil
}

func paramErrorf(key, format string, args ...any) error {
	return &ParamError{Key: key, Err: fmt.Errorf(format, args...)}
}

// digest is a short hash of values that came from JSON, and so can go back to it.
func digest(values ...any) string {
	data, err := json.Marshal(values)
	if err != nil {
		panic(errors.Join(errors.New("metrics: a parameter cannot be hashed"), err))
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:6])
}
