package model

import "math"

// part is a role's words, or those of its last messages. Each part has its own weights
// and is scaled alone, so that a long reply does not drown a short complaint.
type part uint32

const (
	user part = iota
	assistant
	tool
	lateUser // the last two messages
	lateAssistant
	lastUser
	lastAssistant
	lastTool

	// Parts is how many parts there are.
	Parts = 8
)

// partShares are the squared lengths that the parts are scaled to.
var partShares = [Parts]float64{1, 1, 0.5, 0.4, 0.4, 0.2, 0.2, 0.25}

// Feature is a word or a few, as found in one text. From the top, its bits are the part,
// a hash of the words, and how often they occur. Training holds millions, hence the packing.
type Feature uint32

const hashBits, countBits = 26, 3

// repeats is what a feature counts for, by how often it occurs: 1 + ln n.
var repeats = [1 << countBits]float64{1, 1.6931, 2.0986, 2.3863, 2.6094, 2.7918, 2.9459, 3.0794}

func keyOf(p part, hash uint64) uint32 {
	return uint32(p)<<hashBits | uint32(join(hash, 0)>>(64-hashBits))
}

// Key is the same for the same words in the same part of any text.
func (f Feature) Key() uint32 { return uint32(f >> countBits) }

// Part counts from 0 and is less than Parts.
func (f Feature) Part() int { return int(f >> (hashBits + countBits)) }

// Count is what the feature counts for in its text.
func (f Feature) Count() float64 { return repeats[f&(1<<countBits-1)] }

// Spoken says that it is of the messages as a whole, by which a text is familiar or not.
func (f Feature) Spoken() bool { return part(f.Part()) <= assistant }

// Slot is the hash alone. Training puts a feature's place in the vocabulary there, by At.
func (f Feature) Slot() int { return int(f.Key() & (1<<hashBits - 1)) }

// At returns the feature with another Slot.
func (f Feature) At(slot int) Feature {
	return f&^((1<<hashBits-1)<<countBits) | Feature(slot)<<countBits
}

// Lengths sums the squares of a text's features, by part.
type Lengths [Parts]float64

// Add counts a feature. An unknown one counts too, and so draws a strange text towards the base rate.
func (l *Lengths) Add(f Feature, rarity float32) {
	value := f.Count() * float64(rarity)
	l[f.Part()] += value * value
}

// Scales returns what each part's features are multiplied by.
func (l *Lengths) Scales() (scales [Parts]float64) {
	for p, squares := range l {
		if squares > 0 {
			scales[p] = math.Sqrt(partShares[p] / squares)
		}
	}
	return scales
}
