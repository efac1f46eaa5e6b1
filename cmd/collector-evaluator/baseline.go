package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/files/baseline"
	"github.com/collector-evaluator/collector-evaluator/internal/files/score"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
)

func resultOf(r *score.Row) baseline.Result {
	result := baseline.Result{ConversationID: r.ConversationID, Metric: r.Label(), Status: r.Status, Score: r.Score, Passed: r.Passed, Direction: r.Direction}
	if r.Turn != nil {
		result.Turn = *r.Turn
	}
	return result
}

// reportComparison writes to standard error, and returns the reasons for which the run fails.
func reportComparison(c baseline.Comparison) (reasons []string, err error) {
	if len(c.Metrics) == 0 {
		return []string{"--baseline has no conversation and metric in common with this run"}, nil
	}
	fmt.Fprintf(os.Stderr, "\nAgainst the baseline, %s flipped in %s.\n", counted(len(c.Flips), "result"), counted(c.Paired, "conversation"))
	if len(c.Flips) > 0 {
		flips := table.New(os.Stderr, "table", []string{"conversation_id", "metric", "turn", "before", "now", "change"})
		for _, f := range c.Flips {
			var turn any
			if f.Now.Turn > 0 {
				turn = f.Now.Turn
			}
			err = errors.Join(err, flips.Row(f.Now.ConversationID, f.Now.Metric, turn, outcome(f.Before), outcome(f.Now), map[bool]string{true: "worse", false: "better"}[f.Worse]))
		}
		err = errors.Join(err, flips.Flush())
		fmt.Fprintln(os.Stderr)
	}
	changes := table.New(os.Stderr, "table", []string{"metric", "before", "now", "worse", "better", "p", "verdict"})
	for _, m := range c.Metrics {
		verdict := "no worse"
		if m.Regressed {
			verdict = "regressed"
			reasons = append(reasons, fmt.Sprintf("%s regressed: worse in %d of %s and better in %d", m.Metric, m.Worse, counted(m.Conversations, "conversation"), m.Better))
		} else if m.Worse > m.Better {
			verdict = "within noise"
		} else if !m.Scored {
			verdict = "not scored"
		}
		err = errors.Join(err, changes.Row(m.Metric, rounded(m.Before), rounded(m.Now), m.Worse, m.Better, rounded(new(max(m.P, 0.001))), verdict))
	}
	err = errors.Join(err, changes.Flush())
	if !slices.ContainsFunc(c.Metrics, func(m *baseline.Change) bool { return m.Scored }) {
		reasons = append(reasons, "no metric that both runs have scored anything, so nothing was compared")
	}
	if c.Missing+c.New > 0 {
		fmt.Fprintf(os.Stderr, "Not compared: %s only in the baseline, and %d only in this run.\n", counted(c.Missing, "conversation"), c.New)
	}
	if len(c.Unpaired) > 0 {
		fmt.Fprintln(os.Stderr, "Only one of the runs has", table.Printable(strings.Join(c.Unpaired, ", ")))
	}
	if c.Paired < baseline.FewestToTell {
		fmt.Fprintf(os.Stderr, "With fewer than %d conversations, no regression can be told from noise. --fail-under sets a floor.\n", baseline.FewestToTell)
	}
	return reasons, err
}

func outcome(r baseline.Result) string {
	word := string(r.Status)
	if r.Passed != nil {
		word = map[bool]string{true: "passed", false: "failed"}[*r.Passed]
	}
	if r.Status != conversation.StatusOK || r.Score == nil {
		return word
	}
	return fmt.Sprint(word, " ", *rounded(r.Score))
}
