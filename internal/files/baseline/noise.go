package baseline

import (
	"math"
	"math/rand/v2"
)

const shuffles = 10_000

// series has the falls that are not 0, each with its conversation's place.
type series struct {
	places []int
	falls  []float64
	// squares is the sum of the falls' squares.
	squares float64
}

func (s *series) add(place int, fall float64) {
	if fall != 0 {
		s.places, s.falls, s.squares = append(s.places, place), append(s.falls, fall), s.squares+fall*fall
	}
}

func (s series) sum() (sum float64) {
	for _, fall := range s.falls {
		sum += fall
	}
	return sum
}

// size puts every series on one scale. signs says which conversations have their runs swapped.
func (s series) size(signs []float64) (sum float64) {
	if s.squares == 0 {
		return 0
	}
	for i, place := range s.places {
		sum += signs[place] * s.falls[i]
	}
	return sum / math.Sqrt(s.squares)
}

// chances is a paired permutation test. If nothing has changed, each
// conversation's two runs could as well be swapped. So it swaps them at random,
// and counts how often the greatest fall of any series reaches each one's own,
// which allows for there being many (the max-T method of Westfall and Young).
// The seed is fixed, so the same two runs always get the same verdict.
func chances(all []series, conversations int) []float64 {
	random, signs := rand.New(rand.NewPCG(1, 2)), make([]float64, conversations)
	for i := range signs {
		signs[i] = 1
	}
	observed, reached := make([]float64, len(all)), make([]float64, len(all))
	for i, s := range all {
		observed[i] = s.size(signs) - 1e-9 // a tie must not be lost to rounding
	}
	for range shuffles {
		for i := range signs {
			signs[i] = float64(random.Uint64()&1)*2 - 1
		}
		greatest := 0.0
		for _, s := range all {
			greatest = max(greatest, s.size(signs))
		}
		for i := range all {
			if greatest >= observed[i] {
				reached[i]++
			}
		}
	}
	for i := range reached {
		reached[i] = (reached[i] + 1) / (shuffles + 1)
	}
	return reached
}
