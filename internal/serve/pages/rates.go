package pages

import (
	"context"
	"maps"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
	correction "github.com/collector-evaluator/collector-evaluator/internal/quality/rate"
)

// A page gives only so many rates, each from at most so many subjects, to answer quickly.
const mostRates, mostRated = 3, 5000

type correctedRate struct {
	*correction.Corrected
	model.Source
}

// correctedRates returns those of the sources, or for none of the labels that were sampled last and the judges
// that were learned.
func (s *site) correctedRates(ctx context.Context, read reader, f filter.Filter, sources ...model.Source) (rates []correctedRate, _ error) {
	tx := inner.Of(read.spans)
	learned := map[model.Source]string{}
	names := slices.Sorted(maps.Keys(s.Learned))
	for _, name := range names {
		learned[s.Learned[name]] = name
	}
	if sources == nil {
		labels, err := correction.Labels(ctx, tx, mostRates)
		if err != nil {
			return nil, err
		}
		for _, label := range labels {
			sources = append(sources, model.Source{Label: label})
		}
		for _, name := range names {
			if source := s.Learned[name]; source.Metric != "" && learned[source] == name {
				sources = append(sources, source)
			}
		}
	}
	for _, source := range sources {
		query := correction.Query{
			Label: source.Label, Definition: s.Writer.Declared.Labels[source.Label], Judge: source.Metric,
			Metric: learned[source], Filter: f, Most: mostRated,
		}
		corrected, err := correction.Stored(ctx, tx, query)
		if corrected != nil && corrected.Scored == 0 && query.Metric != "" {
			query.Metric = "" // It has no model yet.
			corrected, err = correction.Stored(ctx, tx, query)
		}
		if err != nil || len(rates) == mostRates {
			return rates, err
		} else if corrected != nil {
			rates = append(rates, correctedRate{corrected, source})
		}
	}
	return rates, nil
}
