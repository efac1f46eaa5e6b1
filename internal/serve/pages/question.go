package pages

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
)

// answerKeys go to choices in turn. They leave out b, c and s, which go back, comment and skip.
const answerKeys = "1234567890adefghijklmnopqrtuvwxyz"

// A scale of up to longestScale steps has a button for each. A longer one is typed.
const longestScale = 11

// question is how a label is asked for.
type question struct {
	Name, Guidance string
	Choices        []choice
	// Typed says that a number may be typed.
	Typed bool
}

type choice struct{ Text, Value, Key string }

func questionOf(name string, d labels.Definition) question {
	q := question{Name: name, Guidance: d.Guidance}
	add := func(text string) {
		c := choice{Text: text, Value: text}
		if len(q.Choices) < len(answerKeys) {
			c.Key = answerKeys[len(q.Choices):][:1]
		}
		q.Choices = append(q.Choices, c)
	}
	switch lowest, highest := d.Bounds(); d.Kind() {
	case labels.Category:
		for _, text := range d.Choices {
			add(text)
		}
	case labels.Scale:
		q.Typed = float64(highest)-float64(lowest) >= longestScale
		for step := lowest; step <= highest && !q.Typed; step++ {
			add(strconv.Itoa(step))
		}
		// A step's key is its own digit where it can be. 10 then follows 9, if 0 is free.
		for i := range q.Choices {
			if lowest >= 0 && highest <= 10 {
				q.Choices[i].Key = strconv.Itoa((lowest + i) % 10)
			}
		}
		if lowest == 0 && highest == 10 {
			q.Choices[10].Key = "t"
		}
	default:
		q.Choices, q.Typed = []choice{{"Yes", "1", "y"}, {"No", "0", "n"}}, d.Kind() == ""
	}
	return q
}

// valueOf writes a label's answer as a form sends it.
func valueOf(l labeldb.ShownLabel) string { return cmp.Or(l.Category, fmt.Sprint(l.Value)) }

// answerText writes it for people.
func answerText(l labeldb.ShownLabel, d labels.Definition) string {
	if d.Kind() == labels.YesNo {
		return cmp.Or(map[string]string{"1": "Yes", "0": "No"}[valueOf(l)], valueOf(l))
	}
	return valueOf(l)
}
