package app

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
)

// shutdown is the end of a model that a judge is asked for.
type shutdown struct {
	model string
	day   time.Time
}

func (s shutdown) String() string {
	if s.day.After(time.Now()) {
		return fmt.Sprintf("model %s will be shut down on %s: move to a current one before then", s.model, s.day.Format(time.DateOnly))
	}
	return fmt.Sprintf("model %s was shut down on %s: set model to a current one", s.model, s.day.Format(time.DateOnly))
}

// shutdowns asks a judge's server which of the suite's models have an end.
func shutdowns(ctx context.Context, suite *config.Suite, judge string) (ends []shutdown) {
	client := suite.Judges[judge]
	models := map[string]bool{client.Model(): true}
	for _, metric := range suite.Metrics {
		if info := metric.Info(); info.Judge == judge {
			models[info.JudgeModel] = true
		}
	}
	days := client.Shutdowns(ctx)
	for _, model := range slices.Sorted(maps.Keys(models)) {
		if day, ok := days[model]; ok {
			ends = append(ends, shutdown{model, day})
		}
	}
	return ends
}

// warnOfShutdowns does so at start-up and then daily, until ctx ends.
func (p *Pipeline) warnOfShutdowns(ctx context.Context) {
	wait.Repeat(ctx, 24*time.Hour, time.Minute, p.Logger, "list the judges' models", func(ctx context.Context) error {
		for name := range p.Suite.Judges {
			for _, end := range shutdowns(ctx, p.Suite, name) {
				p.Logger.Warn(end.String(), "judge", name)
			}
		}
		return nil
	})
}
