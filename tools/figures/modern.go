package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// runModern prints how many of the model-written samples fail, by their label.
func runModern(ctx context.Context, folder string, out io.Writer) error {
	table := header("Metrics", "Data", "Bad ones failed", "Good ones failed")
	for _, s := range []struct {
		name, data, file, label string
		specs                   []map[string]any
	}{
		{"`non_answer`", "Single replies", "replies.jsonl", "non_answer", []map[string]any{{"type": "non_answer"}}},
		{"The default suite", "Whole chats", "chats.jsonl", "bad", metrics.Default(false)},
	} {
		data, err := load(filepath.Join(folder, s.file))
		if err != nil {
			return err
		}
		failed := map[int]bool{}
		for _, spec := range s.specs {
			m, err := metrics.New(spec, metrics.Env{})
			if err != nil {
				return err
			}
			for i, l := range data {
				fails, err := failsAnywhere(ctx, m, l.Batch)
				if err != nil {
					return fmt.Errorf("%s: %w", l.ConversationID, err)
				}
				failed[i] = failed[i] || fails
			}
		}
		all, failures := map[string]int{}, map[string]int{}
		for i, l := range data {
			label := string(l.labels[s.label])
			if all[label]++; failed[i] {
				failures[label]++
			}
		}
		table += row(s.name, s.data, fmt.Sprintf("%d of %d", failures["1"], all["1"]), fmt.Sprintf("%d of %d", failures["0"], all["0"]))
	}
	_, err := fmt.Fprint(out, table)
	return err
}

// failsAnywhere says whether a metric fails the conversation or one of its turns.
func failsAnywhere(ctx context.Context, m metrics.Metric, b conversation.Batch) (bool, error) {
	subjects := []conversation.Batch{b}
	if m.Info().Scope == conversation.ScopeTurn {
		subjects = nil
		for i := range b.Turns {
			subjects = append(subjects, conversation.Batch{Turns: b.Turns[i : i+1]})
		}
	}
	for _, subject := range subjects {
		results, err := m.Evaluate(ctx, subject)
		if err != nil || results[0].Passed != nil && !*results[0].Passed {
			return true, err
		}
	}
	return false, nil
}
