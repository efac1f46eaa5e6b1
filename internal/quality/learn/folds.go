package learn

import (
	"cmp"
	"slices"
)

const (
	// More folds waste fewer examples, which matters only while there are few.
	manyFolds, fewFolds = 10, 5
	fewExamples         = 2500
)

// group numbers the examples' groups, and returns how many there are. Examples
// are in one group if a chain of shared conversations, and perhaps users, joins them.
func group(examples []*example, byUser bool) (groups int) {
	parent := make([]int, len(examples))
	root := func(i int) int {
		for parent[i] != i {
			parent[i], i = parent[parent[i]], parent[parent[i]]
		}
		return i
	}
	first := map[int64]int{}
	for i, e := range examples {
		parent[i] = i
		keys := []int64{int64(e.fingerprint), e.conversation}
		if byUser {
			keys = append(keys, e.user)
		}
		for _, key := range keys {
			if other, seen := first[key]; seen {
				parent[root(i)] = root(other)
			} else if key != 0 {
				first[key] = i
			}
		}
	}
	numbers := map[int]int{}
	for i, e := range examples {
		if _, seen := numbers[root(i)]; !seen {
			numbers[root(i)] = len(numbers)
		}
		e.group = numbers[root(i)]
	}
	return len(numbers)
}

// deal puts each group in a fold, and returns how many folds there are. It evens out
// their labels: a fold with more than its share of a rare one is scored by a fit that saw less of it.
func deal(examples []*example, groups int) (folds int) {
	if folds = min(manyFolds, groups); len(examples) > fewExamples {
		folds = fewFolds
	}
	type tally struct{ high, low float64 }
	var total tally
	ofGroup, ofFold := make([]tally, groups), make([]tally, folds)
	for _, e := range examples {
		ofGroup[e.group].high, ofGroup[e.group].low = ofGroup[e.group].high+e.target, ofGroup[e.group].low+1-e.target
		total.high, total.low = total.high+e.target, total.low+1-e.target
	}
	// overlap is how much more uneven the folds get if a joins b.
	overlap := func(a, b tally) float64 {
		return a.high*b.high/(total.high*total.high) + a.low*b.low/(total.low*total.low)
	}
	order := make([]int, groups)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(overlap(ofGroup[b], ofGroup[b]), overlap(ofGroup[a], ofGroup[a]))
	})
	foldOf := make([]int, groups)
	for n, g := range order {
		best := n % folds
		for fold := range ofFold {
			if overlap(ofGroup[g], ofFold[fold]) < overlap(ofGroup[g], ofFold[best]) {
				best = fold
			}
		}
		foldOf[g], ofFold[best] = best, tally{ofFold[best].high + ofGroup[g].high, ofFold[best].low + ofGroup[g].low}
	}
	for _, e := range examples {
		e.fold = foldOf[e.group]
	}
	return folds
}
