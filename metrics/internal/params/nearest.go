package params

import "strings"

// Nearest returns the candidate that the fewest edits turn word into,
// preferring one that contains it.
func Nearest(word string, candidates []string) string {
	const longest = 64 // no key is near this long, and the cost is quadratic
	word = strings.ToLower(word[:min(len(word), longest)])
	nearest, fewest := "", 0
	for _, candidate := range candidates {
		edits := distance(word, candidate)
		if len(word) > 3 && strings.Contains(candidate, word) {
			edits = min(edits, 1)
		}
		if nearest == "" || edits < fewest {
			nearest, fewest = candidate, edits
		}
	}
	return nearest
}

func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
