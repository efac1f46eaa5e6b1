package learn

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/files/score"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// Files gathers examples from transcripts.
type Files struct {
	// Scorer has the suite. Of the metrics that cost, only one that is to be learned is run.
	Scorer score.Scorer
	Labels labels.Declared
	// Fault is told of whatever cannot be read or judged.
	Fault func(error)
}

// Gather returns the set of the conversations' examples.
func (f Files) Gather(ctx context.Context, wish model.Wish, conversations iter.Seq2[score.Conversation, error]) (*Set, error) {
	suite := f.Scorer.Metrics
	target := NewTarget(wish, f.Labels, suite)
	isSource := func(m metrics.Metric) bool { return strings.HasPrefix(target.Metric+".", m.Info().Name+".") }
	if i := slices.IndexFunc(suite, isSource); i >= 0 {
		info := suite[i].Info()
		if target.Scope = cmp.Or(target.Scope, info.Scope); target.Scope != info.Scope {
			return nil, errScope(target, info.Scope)
		}
		target.Direction, target.Threshold = info.Direction, info.Threshold
	} else if target.Metric != "" {
		return nil, fmt.Errorf("no metric named %.60q is configured, and files hold no stored results", target.Metric)
	} else {
		conversations = score.WithLabel(conversations, f.Labels, target.Label)
	}
	// The set is made anew if the first labels turn out to be of turns.
	set, err := NewSet(target, suite)
	if err != nil {
		return nil, err
	}
	f.Scorer.Metrics = slices.DeleteFunc(slices.Clone(suite), func(m metrics.Metric) bool {
		_, runAnyway := set.heuristics[heuristicOf(m)]
		return !isSource(m) && (runAnyway || m.Info().Remote || !isRival(m.Info().Name, target.Source, suite))
	})

	var found, scored bool
	err = f.Scorer.EachWith(ctx, conversations, func(c score.Conversation, rows []score.Row, err error) error {
		if err != nil {
			f.Fault(err)
			return nil
		}
		if target.Metric != "" {
			c.Said = f.verdicts(rows, target.Metric)
		}
		if len(c.Said) == 0 {
			return nil
		}
		if !found && target.Scope == "" && !slices.ContainsFunc(c.Said, func(l record.Label) bool { return l.Turn == 0 }) {
			target.Scope = conversation.ScopeTurn
			if set, err = NewSet(target, suite); err != nil {
				return err
			}
		}
		found, scored = true, scored || slices.ContainsFunc(c.Said, func(l record.Label) bool { return l.Value != nil })
		set.addTranscript(ctx, c, rows)
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case !found:
		return nil, &TooFewError{fmt.Sprintf("no transcript has a value for %s, and training needs %d more", target.Name(), leastExamples)}
	case !scored:
		return nil, errUnscored(target.Name())
	}
	return set, nil
}

// verdicts returns a metric's results as labels.
func (f Files) verdicts(rows []score.Row, metric string) (said []record.Label) {
	for _, r := range rows {
		if r.Status == conversation.StatusError && strings.HasPrefix(metric+".", r.Metric.Name+".") {
			f.Fault(fmt.Errorf("%s: %s: %s", r.ConversationID, r.Metric.Name, r.Reason))
		} else if r.Status == conversation.StatusOK && r.Label() == metric {
			said = append(said, record.Label{Turn: *cmp.Or(r.Turn, new(0)), Value: r.Score})
		}
	}
	return said
}

// addTranscript adds the conversation, or those of its turns that have a label.
func (s *Set) addTranscript(ctx context.Context, c score.Conversation, rows []score.Row) {
	// add takes the labels and scores of a turn, counted from 1, or for 0 all.
	add := func(batch conversation.Batch, turn int) {
		var own, ofTurns mean
		for _, l := range c.Said {
			if l.Value != nil && l.Turn == turn {
				own.add(*l.Value)
			} else if l.Value != nil && turn == 0 {
				ofTurns.add(*l.Value)
			}
		}
		scores := map[string]*mean{}
		for _, r := range rows {
			if r.Score != nil && r.Label() != s.Metric && (turn == 0 || r.Turn != nil && *r.Turn == turn) {
				scores[r.Label()] = cmp.Or(scores[r.Label()], &mean{})
				scores[r.Label()].add(rival(*r.Score, r.Direction))
			}
		}
		e := Example{Batch: batch, UserID: c.UserID, Label: cmp.Or(own, ofTurns).value(), Rivals: map[string]float64{}}
		for name, m := range scores {
			e.Rivals[name] = m.value()
		}
		if own.count+ofTurns.count > 0 {
			s.Add(ctx, e)
		}
	}
	switch {
	case s.Scope == conversation.ScopeConversation && c.Aborted:
		s.skipped++
	case s.Scope == conversation.ScopeConversation, len(c.Turns) == 1:
		add(c.Batch, 0)
	default:
		for i := range c.Turns {
			alone := c.Batch
			alone.Turns = c.Turns[i : i+1]
			add(alone, i+1)
		}
	}
}

type mean struct{ sum, count float64 }

func (m *mean) add(value float64) { m.sum, m.count = m.sum+value, m.count+1 }

func (m mean) value() float64 { return m.sum / m.count }
