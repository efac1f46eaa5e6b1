package rate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

type chat struct {
	good         bool
	score, doubt float64
}

// world returns traffic whose scores tell good from bad as sharply as given, and are too harsh.
func world(random *rand.Rand, size int, bias, sharpness float64) (all []chat, traffic Traffic, truth float64) {
	for range size {
		odds := bias + sharpness*random.NormFloat64()
		s := chat{good: random.Float64() < 1/(1+math.Exp(-odds)), score: 1 / (1 + math.Exp(0.7-odds-0.3*random.NormFloat64()))}
		if s.doubt = 1 - math.Abs(2*s.score-1); s.good {
			truth += 1 / float64(size)
		}
		traffic.Add(s.score, new(s.score >= 0.5), 1)
		all = append(all, s)
	}
	return all, traffic, truth
}

func draw(random *rand.Rand, all []chat, size float64, weight func(chat) float64) (sample []Draw) {
	var total float64
	for _, s := range all {
		total += weight(s)
	}
	for _, s := range all {
		if chance := min(1, size*weight(s)/total); random.Float64() < chance {
			sample = append(sample, Draw{Good: s.good, Score: s.score, Chance: chance, Weight: 1 / chance})
		}
	}
	return sample
}

func evenly(chat) float64 { return 1 }

// Run with -v for the table in docs/developers/measurements.md.
func TestIntervalsCoverTheTruth95TimesIn100(t *testing.T) {
	const worlds, trials = 20, 150
	byDoubt := func(s chat) float64 { return 0.2 + s.doubt }
	byFailure := func(s chat) float64 { return 5 - 4*math.Round(s.score) }
	for _, c := range []struct {
		name                  string
		size, bias, sharpness float64
		weight                func(chat) float64
	}{
		{"at random", 200, 2, 3, evenly},
		{"few labels", 50, 2, 3, evenly},
		{"half of the traffic", 1000, 2, 3, evenly},
		{"a useless metric", 200, 1, 0, evenly},
		{"a very good metric", 200, 5, 8, evenly},
		{"rare failures", 200, 4.5, 2, evenly},
		{"weighted by doubt", 200, 2, 3, byDoubt},
		{"failures five times as often", 200, 2, 3, byFailure},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 2))
			var covered, width, widthAlone float64
			for range worlds {
				all, traffic, truth := world(random, 2000, c.bias, c.sharpness)
				for range trials {
					r := Correct(draw(random, all, c.size, c.weight), traffic)
					if r.Low <= truth && truth <= r.High {
						covered++
					}
					width, widthAlone = width+r.High-r.Low, widthAlone+r.Alone.High-r.Alone.Low
				}
			}
			const all = worlds * trials
			t.Logf("covers %.1f%%, %.3f wide against %.3f from the labels alone", 100*covered/all, width/all, widthAlone/all)
			if covered/all < 0.93 || covered/all > 0.97 {
				t.Error("that is not 93% to 97%")
			}
			if most := map[bool]float64{true: 0.85, false: 1.03}[c.sharpness >= 3]; width > most*widthAlone {
				t.Errorf("that is more than %v times as wide", most)
			}
		})
	}
}

func TestTurnsThatWereDrawnTogetherCountAsOne(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	all, traffic, _ := world(random, 2000, 1, 2)
	once := draw(random, all, 100, evenly)
	var repeated []Draw
	for i, d := range once {
		d.Cluster = fmt.Sprint(i)
		repeated = append(repeated, d, d, d, d)
	}
	if a, b := Correct(once, traffic), Correct(repeated, traffic); math.Abs(a.Low-b.Low)+math.Abs(a.High-b.High) > 1e-9 {
		t.Errorf("%v became %v", a, b)
	}
}

func TestTheEdges(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	all, traffic, truth := world(random, 500, 1, 2)
	if r := Correct(draw(random, all, 500, evenly), traffic); math.Abs(r.Value-truth) > 1e-9 || r.Low != r.High {
		t.Errorf("with everything labelled, got %v and not %v", r, truth)
	}
	sample := draw(random, all, 100, evenly)
	if r := Correct(sample[:LeastLabels-1], traffic); r != nil {
		t.Errorf("too few labels gave %v", r)
	}
	for i := range sample {
		sample[i].Good, sample[i].Score = true, math.NaN()
	}
	if r := Correct(sample, traffic); r.Value != 1 || r.High != 1 || r.Low < 0.94 || r.Low > 0.98 {
		t.Errorf("a hundred good ones without scores gave %v", r)
	}
}

// Many samples hold none of such a metric's mistakes, and so make it seem perfect.
func TestAMetricThatIsSeldomWrongIsNotTakenForPerfect(t *testing.T) {
	const size, trials = 2000, 1000
	random := rand.New(rand.NewPCG(7, 8))
	for _, missed := range []int{15, 20, 30, 40, 60} {
		var all []chat
		var traffic Traffic
		for i := range size {
			all = append(all, chat{good: i >= size/5+missed, score: min(1, float64(i/(size/5)))})
			traffic.Add(all[i].score, nil, 1)
		}
		truth, covered := 0.8-float64(missed)/size, 0.0
		for range trials {
			if r := Correct(draw(random, all, 200, evenly), traffic); r.Low <= truth && truth <= r.High {
				covered++
			}
		}
		if t.Logf("%d missed: covers %.1f%%", missed, 100*covered/trials); covered/trials < 0.93 {
			t.Error("that is under 93%")
		}
	}
}
