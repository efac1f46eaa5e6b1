// Command figures measures the metrics without a judge against labelled
// conversations, and prints the tables of docs/developers/measurements.md.
//
//	go run ./tools/figures [-modern | -learned] FOLDER
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/agreement"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

type study struct {
	metric, source, file, label string
	labelDirection              conversation.Direction
}

var studies = []study{
	{"user_frustration", "STAR", "star.jsonl", "user_annoyed", conversation.LowerIsBetter},
	{"goal_completion", "STAR", "star.jsonl", "task_done", conversation.HigherIsBetter},
	{"goal_completion", "τ-bench", "tau_airline.jsonl", "task_success", conversation.HigherIsBetter},
	{"coherence", "DBDC3 English", "dbdc3_en.jsonl", "no_breakdown_share", conversation.HigherIsBetter},
	{"coherence", "DBDC3 Japanese", "dbdc3_ja.jsonl", "no_breakdown_share", conversation.HigherIsBetter},
}

func main() {
	modern := flag.Bool("modern", false, "the folder holds the model-written chats and replies")
	learned := flag.Bool("learned", false, "train on the labelled conversations")
	if flag.Parse(); flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: figures [-modern | -learned] FOLDER")
		os.Exit(2)
	}
	report := run
	if *modern {
		report = runModern
	} else if *learned {
		report = runLearned
	}
	if err := report(context.Background(), flag.Arg(0), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "figures:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, folder string, out io.Writer) error {
	figures := header("Metric", "Data", "Measure", "Count (held out)", "All", "Held out", "Within task or chatbot", "Turns", "Reply length")
	verdicts := header("Metric", "Data", "Bad ones failed", "Good ones failed", "Best threshold")
	for _, s := range studies {
		data, err := load(filepath.Join(folder, s.file))
		if err != nil {
			return err
		}
		reports, err := s.measure(ctx, data)
		if err != nil {
			return fmt.Errorf("%s on %s: %w", s.metric, s.file, err)
		}
		all, heldOut, turns, length := reports[0], reports[1], reports[2], reports[3]
		name, c := "`"+s.metric+"`", all.Confusion
		figures += row(name, s.source+" `"+s.label+"`", statisticNames[all.Statistic], fmt.Sprintf("%d (%d)", all.Count, heldOut.Count),
			estimate(all.Agreement), estimate(heldOut.Agreement), estimate(all.WithinGroups), estimate(turns.Agreement), estimate(length.Agreement))
		best := "none"
		if all.Best != nil {
			best = fmt.Sprintf("%.2f", all.Best.Value)
		}
		verdicts += row(name, s.source, fmt.Sprintf("%d of %d", c.FailedBad, c.FailedBad+c.PassedBad),
			fmt.Sprintf("%d of %d", c.FailedGood, c.FailedGood+c.PassedGood), best)
	}
	_, err := fmt.Fprint(out, figures, "\n", verdicts)
	return err
}

// measure returns four reports: the metric on all the data and on the held-out
// part, then the number of turns and the mean length of a reply on all of it.
func (s study) measure(ctx context.Context, data []labelled) ([]agreement.Report, error) {
	m, err := metrics.New(map[string]any{"type": s.metric, "mode": "heuristic"}, metrics.Env{})
	if err != nil {
		return nil, err
	}
	var all, heldOut, turns, length []agreement.Pair
	for _, l := range data {
		if l.labels[s.label] == nil {
			continue
		}
		var label float64
		if err := json.Unmarshal(l.labels[s.label], &label); err != nil {
			return nil, fmt.Errorf("%s: label %s: %w", l.ConversationID, s.label, err)
		}
		results, err := m.Evaluate(ctx, l.Batch)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.ConversationID, err)
		}
		if results[0].Score == nil {
			continue
		}
		pair := agreement.Pair{ID: l.ConversationID, Score: *results[0].Score, Passed: results[0].Passed, Label: label, Group: l.group()}
		all = append(all, pair)
		if l.heldOut() {
			heldOut = append(heldOut, pair)
		}
		turns = append(turns, agreement.Pair{ID: pair.ID, Score: float64(len(l.Turns)), Label: label})
		length = append(length, agreement.Pair{ID: pair.ID, Score: meanReplyLength(l.Batch), Label: label})
	}
	var reports []agreement.Report
	for _, pairs := range [][]agreement.Pair{all, heldOut, turns, length} {
		r, err := agreement.Measure(agreement.Series{Direction: m.Info().Direction, Pairs: pairs}, agreement.Options{LabelDirection: s.labelDirection})
		if err != nil {
			return nil, err
		}
		reports = append(reports, r)
	}
	return reports, nil
}

func meanReplyLength(b conversation.Batch) float64 {
	characters, replies := 0, 0
	for _, t := range b.Turns {
		for _, m := range t.Messages {
			if m.Role == conversation.RoleAssistant && m.Text != "" {
				characters, replies = characters+utf8.RuneCountInString(m.Text), replies+1
			}
		}
	}
	return float64(characters) / float64(max(replies, 1))
}

var statisticNames = map[agreement.Statistic]string{agreement.AUC: "AUC", agreement.Spearman: "Spearman"}

func estimate(e *agreement.Estimate) string {
	if e == nil {
		return "undefined"
	}
	return e.String()
}

func header(names ...string) string {
	return row(names...) + row(slices.Repeat([]string{"---"}, len(names))...)
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
