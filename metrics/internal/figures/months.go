package figures

import (
	"cmp"
	"strings"
	"unicode"
)

// months holds the names in English, German, Spanish, French, Portuguese and Italian.
// In other languages a date is known only by its day.
var months = func() map[string]int {
	byName := map[string]int{}
	for i, names := range []string{
		"january jan januar enero janvier janeiro gennaio",
		"february feb februar febrero février fevereiro febbraio",
		"march mar märz marzo mars março",
		"april apr abril avril aprile",
		"May mai mayo maio maggio", // in lower case it is the verb
		"june jun juni junio juin junho giugno",
		"july jul juli julio juillet julho luglio",
		"august aug agosto août",
		"september sep sept septiembre septembre setembro settembre",
		"october oct oktober octubre octobre outubro ottobre",
		"november nov noviembre novembre novembro",
		"december dec dezember diciembre décembre dezembro dicembre",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = i + 1
		}
	}
	return byName
}()

// monthBeside returns the month that is named right before or after a day, or 0.
func monthBeside(before, after string) int {
	for _, filler := range []string{"st", "nd", "rd", "th", "er", "º", ".", " of", " de"} {
		if rest, ok := strings.CutPrefix(after, filler); ok && strings.HasPrefix(rest, " ") {
			after = rest
		}
	}
	const longestName = 12
	after, before = strings.TrimPrefix(after[:min(len(after), longestName)], " "), strings.TrimSuffix(before[max(0, len(before)-longestName):], " ")
	next := after[:len(after)-len(strings.TrimLeftFunc(after, unicode.IsLetter))]
	previous := before[len(strings.TrimRightFunc(before, unicode.IsLetter)):]
	return cmp.Or(months[next], months[strings.ToLower(next)], months[previous], months[strings.ToLower(previous)])
}
