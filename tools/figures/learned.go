package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/agreement"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/rate"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

const fewLabels, draws = 200, 20

// example is a labelled conversation, as a model sees it.
type example struct {
	learn.Example
	input model.Input
	task  string
}

// runLearned prints the learned metrics' tables in docs/developers/measurements.md.
func runLearned(ctx context.Context, folder string, out io.Writer) error {
	figures := header("Data", "Measure", "Count", "Best heuristic", "200 labels", "All", "Without heuristics", "Tasks left out")
	checks := header("Data", "Put into use", "With shuffled labels", "Calibration error", "Marked unfamiliar", "Corrected rate: holds the truth", "Its width", "Labels alone")
	for _, s := range studies {
		examples, err := s.examples(ctx, folder)
		if err != nil {
			return err
		}
		_, all, err := s.train(ctx, examples, false)
		if err != nil {
			return err
		}
		_, byTask, err := s.train(ctx, examples, true)
		if err != nil {
			return err
		}
		name, few, leftOut := s.source+" `"+s.label+"`", "", estimate(byTask.Agreement)
		if byTask.UsersSplit {
			leftOut = ""
		}
		if len(examples) > fewLabels {
			var cells []string
			if few, cells, err = s.withFew(ctx, examples); err != nil {
				return err
			}
			checks += row(append([]string{name}, cells...)...)
		}
		figures += row(name, all.Statistic.Name(), fmt.Sprint(all.Examples), fmt.Sprintf("%.2f", all.Best.Agreement.Value), few,
			estimate(all.Agreement), fmt.Sprintf("%.2f", all.WithoutHeuristics.Value), leftOut)
	}
	_, err := fmt.Fprint(out, figures, "\n", checks)
	return err
}

func (s study) examples(ctx context.Context, folder string) (examples []example, _ error) {
	data, err := load(filepath.Join(folder, s.file))
	if err != nil {
		return nil, err
	}
	reader, err := metrics.New(map[string]any{"type": "learned", "label": s.label}, metrics.Env{})
	if err != nil {
		return nil, err
	}
	for _, l := range data {
		e := example{Example: learn.Example{Batch: l.Batch}, task: l.group()}
		if json.Unmarshal(l.labels[s.label], &e.Label) != nil {
			continue
		}
		var readable bool
		if e.input, readable = reader.(model.Learner).Input(ctx, l.Batch); readable {
			examples = append(examples, e)
		}
	}
	return examples, nil
}

func (s study) train(ctx context.Context, examples []example, byTask bool) (*model.Model, *learn.Report, error) {
	set, err := learn.NewSet(learn.Target{Source: model.Source{Label: s.label}, Direction: s.labelDirection}, nil)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range examples {
		if byTask {
			e.UserID = e.task
		}
		set.Add(ctx, e.Example)
	}
	return set.Train(ctx)
}

// withFew trains on random draws, and measures each model on the conversations that were not drawn.
func (s study) withFew(ctx context.Context, examples []example) (agrees string, checks []string, _ error) {
	var agreements, misses, unfamiliar, widths, alone []float64
	adopted, fooled, held, random := 0, 0, 0, rand.New(rand.NewPCG(1, 1))
	for len(agreements) < draws {
		random.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
		m, report, err := s.train(ctx, examples[:fewLabels], false)
		if _, few := errors.AsType[*learn.TooFewError](err); few {
			continue
		} else if err != nil {
			return "", nil, err
		}
		if report.BeatsChance {
			adopted++
		}
		shuffled := slices.Clone(examples[:fewLabels])
		for i, j := range random.Perm(fewLabels) {
			shuffled[i].Label = examples[j].Label
		}
		if _, report, err = s.train(ctx, shuffled, false); err != nil {
			return "", nil, err
		} else if report.BeatsChance {
			fooled++
		}
		var pairs []agreement.Pair
		var sample []rate.Draw
		var traffic rate.Traffic
		var truth, strange float64
		chance := fewLabels / float64(len(examples))
		for i, e := range examples {
			p := m.Predict(e.input)
			if traffic.Add(p.Score, nil, 1); e.Label >= m.Threshold {
				truth += 1 / float64(len(examples))
			}
			if i < fewLabels {
				sample = append(sample, rate.Draw{Good: e.Label >= m.Threshold, Score: p.Score, Chance: chance, Weight: 1 / chance})
			} else if pairs = append(pairs, agreement.Pair{Score: p.Score, Label: e.Label}); p.Unfamiliar {
				strange++
			}
		}
		r, err := agreement.Measure(agreement.Series{Pairs: pairs}, agreement.Options{Resamples: 1})
		if err != nil {
			return "", nil, err
		}
		corrected := rate.Correct(sample, traffic)
		if corrected.Low <= truth && truth <= corrected.High {
			held++
		}
		agreements, misses, unfamiliar = append(agreements, r.Agreement.Value), append(misses, calibrationError(pairs)), append(unfamiliar, strange/float64(len(pairs)))
		widths, alone = append(widths, corrected.High-corrected.Low), append(alone, corrected.Alone.High-corrected.Alone.Low)
	}
	mean := func(values []float64) string { return fmt.Sprintf("%.3f", stat.Mean(values, nil)) }
	return fmt.Sprintf("%.2f (%.2f to %.2f)", stat.Mean(agreements, nil), slices.Min(agreements), slices.Max(agreements)), []string{
		fmt.Sprint(adopted, " of ", draws), fmt.Sprint(fooled, " of ", draws), mean(misses), fmt.Sprintf("%.1f%%", 100*stat.Mean(unfamiliar, nil)), fmt.Sprint(held, " of ", draws), mean(widths), mean(alone),
	}, nil
}

// calibrationError is the mean gap between score and label, within tenths of the score's range.
func calibrationError(pairs []agreement.Pair) (sum float64) {
	var gaps [11]float64
	for _, p := range pairs {
		gaps[int(p.Score*10)] += p.Score - p.Label
	}
	for _, gap := range gaps {
		sum += math.Abs(gap) / float64(len(pairs))
	}
	return sum
}
