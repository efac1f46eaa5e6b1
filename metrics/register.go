package metrics

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// Register makes a Go type available to [New] under a type name. It panics if
// the name is taken.
//
// The prototype is a struct, or a pointer to one. Its fields with a json tag are
// the metric's parameters, and their values the defaults; a doc tag describes
// one. New fills a copy, and calls its Validate() error method if it has one.
// Change the Version in its Info whenever a change of code changes scores.
func Register(typ, summary string, prototype Metric) {
	info := prototype.Info()
	add(kind{
		Entry: Entry{
			Type: typ, Summary: summary, Scope: cmp.Or(info.Scope, conversation.ScopeConversation),
			Direction: info.Direction, Threshold: info.Threshold,
		},
		reads:      transcript.Both,
		unanswered: true,
		unbounded:  true,
		defaults:   prototype,
		build:      buildRegistered,
	})
}

func buildRegistered(p any, s *setup) (scorer, error) {
	if v, ok := p.(interface{ Validate() error }); ok {
		if err := v.Validate(); err != nil {
			return nil, err
		}
	}
	m := p.(Metric)
	info := m.Info()
	s.Scope = cmp.Or(info.Scope, conversation.ScopeConversation)
	s.Threshold = cmp.Or(s.givenThreshold, info.Threshold)
	s.Direction, s.Judge, s.Remote, s.Textless = info.Direction, info.Judge, info.Remote, info.Textless
	s.dependsOn(info.Version)
	return foreign(m), nil
}

// foreign adapts a user's metric. Its results are copied, since the common
// rules write to them and the metric may hand out the same ones again.
func foreign(m Metric) scorer {
	return func(ctx context.Context, sub subject) ([]conversation.Result, error) {
		results, err := m.Evaluate(ctx, sub.whole())
		results = slices.Clone(results)
		for i := range results {
			results[i].Details = maps.Clone(results[i].Details)
			if _, bad := json.Marshal(results[i]); bad != nil && err == nil {
				err = fmt.Errorf("the metric's result cannot be stored: %w", bad)
			}
		}
		return results, err
	}
}
