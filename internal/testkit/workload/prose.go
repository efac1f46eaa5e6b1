package workload

import (
	_ "embed"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"unicode"
)

// wordList has the commonest words first.
//
//go:embed words.txt
var wordList string

var words = strings.Fields(wordList)

// prose returns sentences of about size bytes. Words follow Zipf's law and
// never form stock phrases, so the text does not compress as templates would.
func prose(random *rand.Rand, size int, stop byte) string {
	text := make([]byte, 0, size+16)
	for left := 0; len(text) < size-4; text = append(text, ' ') {
		start := len(text)
		if random.IntN(40) == 0 {
			text = strconv.AppendInt(text, random.Int64N(100000), 10)
		} else {
			// The offset keeps the first word to the share that "the" has in English.
			const offset = 3
			rank := offset*math.Pow(float64(len(words)+offset)/offset, random.Float64()) - offset
			text = append(text, words[min(int(rank), len(words)-1)]...)
		}
		if left == 0 {
			text[start], left = byte(unicode.ToUpper(rune(text[start]))), 8+random.IntN(12)
		}
		if left--; left == 0 && len(text) < size-5 {
			text = append(text, '.')
		}
	}
	text[len(text)-1] = stop
	return string(text)
}
