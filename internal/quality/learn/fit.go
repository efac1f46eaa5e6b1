package learn

import (
	"context"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
)

// These are fixed, not searched for. On public data, results hardly move within a factor
// of three of each, and a search among a few hundred labels would only flatter the report.
const (
	// trust is what an example's loss counts for against the squared weights: C in the literature.
	trust = 5
	// A measure's scale is the length of one spread, where a role's words have length 1.
	shapeScale, heuristicScale = 0.1, 0.2
	// leastSpread keeps a measure that hardly varies from being blown up.
	leastSpread = 0.02

	// The fit without heuristics starts from the other, and so needs fewer.
	mostIterations, mostAgain = 40, 15
	// Each fit that runs at once holds about 20 MB.
	mostFitsAtOnce = 3
)

// problem is the examples as numbers. Its weights are those of the words, the bias, and then the measures.
type problem struct {
	examples []*example
	rarity   []float32
	measures []model.Measure
}

// newProblem turns each example's measures into standard units.
func newProblem(examples []*example, rarity []float32) *problem {
	p := &problem{examples: examples, rarity: rarity}
	for j := range examples[0].measures {
		values := make([]float64, len(examples))
		for i, e := range examples {
			values[i] = e.measures[j]
		}
		measure := model.Measure{Spread: leastSpread}
		if values = slices.DeleteFunc(values, math.IsNaN); len(values) > 1 {
			mean, spread := stat.PopMeanStdDev(values, nil)
			measure = model.Measure{Mean: mean, Spread: spread + leastSpread}
		}
		for _, e := range examples {
			e.measures[j] = scaleOf(j) * measure.Standard(e.measures[j])
		}
		p.measures = append(p.measures, measure)
	}
	return p
}

func scaleOf(measure int) float64 {
	if measure < model.ShapeMeasures {
		return shapeScale
	}
	return heuristicScale
}

// crossFit fits the model with and without the heuristics, leaving out each fold in turn.
func (p *problem) crossFit(ctx context.Context, folds int) (full, plain model.Fit, _ error) {
	words := len(p.rarity)
	fulls, plains := make([][]float64, folds), make([][]float64, folds)
	fits, ctx := errgroup.WithContext(ctx)
	fits.SetLimit(min(runtime.GOMAXPROCS(0), mostFitsAtOnce))
	for fold := range folds {
		fits.Go(func() error {
			fulls[fold] = minimise(ctx, make([]float64, words+1+len(p.measures)), mostIterations, p.loss(fold))
			plains[fold] = minimise(ctx, fulls[fold][:words+1+model.ShapeMeasures], mostAgain, p.loss(fold))
			return ctx.Err()
		})
	}
	if err := fits.Wait(); err != nil {
		return full, plain, err
	}
	return p.combine(fulls), p.combine(plains), nil
}

// odds returns an example's log odds. weighted is the words' weights times their rarity.
func (e *example) odds(weighted, rest []float64) float64 {
	sum := rest[0] + floats.Dot(rest[1:], e.measures[:len(rest)-1])
	for _, f := range e.features {
		sum += weighted[f.Slot()] * f.Count() * e.scales[f.Part()]
	}
	return sum
}

func (p *problem) timesRarity(into, weights []float64) []float64 {
	for j, rarity := range p.rarity {
		into[j] = weights[j] * float64(rarity)
	}
	return into
}

// objective returns its value at x, and writes its gradient there.
type objective func(gradient, x []float64) float64

// loss is the weighted cross-entropy outside one fold, plus half the squared weights.
func (p *problem) loss(without int) objective {
	words := len(p.rarity)
	weighted := make([]float64, words)
	return func(gradient, x []float64) (loss float64) {
		p.timesRarity(weighted, x)
		clear(gradient)
		for _, e := range p.examples {
			if e.fold == without {
				continue
			}
			odds := e.odds(weighted, x[words:])
			loss += trust * e.weight * crossEntropy(odds, e.target)
			slope := trust * e.weight * (model.Logistic(odds) - e.target)
			for _, f := range e.features {
				gradient[f.Slot()] += slope * f.Count() * e.scales[f.Part()]
			}
			gradient[words] += slope
			floats.AddScaled(gradient[words+1:], slope, e.measures[:len(x)-words-1])
		}
		p.timesRarity(gradient, gradient)
		floats.Add(gradient, x)
		// The bias is all but free. Wholly free, it would have no best value where a fold leaves one label.
		const freed = 0.99
		gradient[words] -= freed * x[words]
		return loss + (floats.Dot(x, x)-freed*x[words]*x[words])/2
	}
}

func crossEntropy(odds, target float64) float64 {
	return max(odds, 0) + math.Log1p(math.Exp(-math.Abs(odds))) - target*odds
}

// minimise runs L-BFGS from start, which it leaves as it is.
func minimise(ctx context.Context, start []float64, iterations int, f objective) []float64 {
	// gonum asks for the value and the gradient apart, and one pass gives both.
	var at []float64
	value, gradient := 0.0, make([]float64, len(start))
	visit := func(x []float64) {
		if !slices.Equal(at, x) {
			at, value = append(at[:0], x...), f(gradient, x)
		}
	}
	// Its errors say that ctx ended, which the caller sees, or that a line search can gain no more.
	result, _ := optimize.Minimize(optimize.Problem{
		Func:   func(x []float64) float64 { visit(x); return value },
		Grad:   func(into, x []float64) { visit(x); copy(into, gradient) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}, start, &optimize.Settings{
		MajorIterations: iterations, Converger: &optimize.FunctionConverge{Relative: 1e-4, Iterations: 3},
	}, &optimize.LBFGS{Store: 6})
	if result == nil {
		return start
	}
	return result.X
}

// combine averages the folds' weights, so that the model is the very one that was cross-validated, and calibrates it.
func (p *problem) combine(byFold [][]float64) model.Fit {
	words := len(p.rarity)
	mean, weighted, odds := make([]float64, len(byFold[0])), make([]float64, words), make([]float64, len(p.examples))
	for fold, weights := range byFold {
		floats.AddScaled(mean, 1/float64(len(byFold)), weights)
		p.timesRarity(weighted, weights)
		for i, e := range p.examples {
			if e.fold == fold {
				odds[i] = e.odds(weighted, weights[words:])
			}
		}
	}
	slope, shift := calibrate(p.examples, odds)
	fit := model.Fit{Bias: slope*mean[words] + shift}
	for _, weight := range mean[:words] {
		fit.Words = append(fit.Words, float32(slope*weight))
	}
	for j, weight := range mean[words+1:] {
		measure := p.measures[j]
		measure.Weight = slope * weight * scaleOf(j)
		fit.Measures = append(fit.Measures, measure)
	}
	for _, z := range odds {
		fit.HeldOut = append(fit.HeldOut, float32(model.Logistic(slope*z+shift)))
	}
	return fit
}

// calibrate is Platt scaling of the held-out log odds. The slope is kept positive, or a
// model that is worse than chance would be turned round and seem better. A prior draws it
// towards 1, so that a few examples that happen to part cleanly do not make the model certain.
func calibrate(examples []*example, odds []float64) (slope, shift float64) {
	const prior = 2
	x := minimise(context.Background(), []float64{0, 0}, mostIterations, func(gradient, x []float64) float64 {
		slope, loss := math.Exp(x[0]), prior*x[0]*x[0]/2
		gradient[0], gradient[1] = prior*x[0], 0
		for i, e := range examples {
			z := slope*odds[i] + x[1]
			miss := e.weight * (model.Logistic(z) - e.target)
			loss += e.weight * crossEntropy(z, e.target)
			gradient[0], gradient[1] = gradient[0]+miss*slope*odds[i], gradient[1]+miss
		}
		return loss
	})
	return math.Exp(x[0]), x[1]
}
