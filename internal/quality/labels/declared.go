package labels

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// The types of a label. One without a type takes any number.
const (
	YesNo    = "yes_no"
	Scale    = "scale"
	Category = "category"
)

// Definition is a label's entry in the config.
type Definition struct {
	Type string `yaml:"type"`
	// Guidance tells reviewers what to look for.
	Guidance string `yaml:"guidance"`
	// Min and Max bound a scale, which by default runs from 1 to 5.
	Min *int `yaml:"min"`
	Max *int `yaml:"max"`
	// Choices are the categories. Scores gives a number to any of them.
	Choices []string           `yaml:"choices"`
	Scores  map[string]float64 `yaml:"scores"`

	Direction conversation.Direction `yaml:"direction"`
	// Threshold is the worst value that counts as good. By default it is halfway between the extremes.
	Threshold *float64 `yaml:"threshold"`
	// ByResponseID keeps the ids of responses, for feedback events that name nothing else.
	ByResponseID bool `yaml:"by_response_id"`
}

// Kind is the type, which bounds or choices imply.
func (d Definition) Kind() string {
	switch {
	case d.Type == "" && d.Choices != nil:
		return Category
	case d.Type == "" && cmp.Or(d.Min, d.Max) != nil:
		return Scale
	}
	return d.Type
}

// Bounds returns the ends of a scale.
func (d Definition) Bounds() (lowest, highest int) {
	return *cmp.Or(d.Min, new(1)), *cmp.Or(d.Max, new(5))
}

// Check returns the first mistake, with the key that it is under.
func (d Definition) Check() (key string, _ error) {
	lowest, highest := d.Bounds()
	switch kind := d.Kind(); {
	case !slices.Contains([]conversation.Direction{"", conversation.HigherIsBetter, conversation.LowerIsBetter}, d.Direction):
		return "direction", errors.New("must be higher_is_better or lower_is_better")
	case !slices.Contains([]string{"", YesNo, Scale, Category}, kind):
		return "type", errors.New("must be yes_no, scale or category")
	case kind != Scale && cmp.Or(d.Min, d.Max) != nil:
		return "type", errors.New("only a scale has min and max")
	case kind != Category && d.Choices != nil:
		return "type", errors.New("only a category has choices")
	case lowest >= highest:
		return "max", fmt.Errorf("must be more than min, which is %d", lowest)
	case kind == Category && len(d.Choices) < 2:
		return "choices", errors.New("must list at least two")
	}
	for i, choice := range d.Choices {
		if choice == "" || choice != strings.TrimSpace(choice) || len(choice) > maxName || find(d.Choices[:i], choice) != "" {
			return "choices", fmt.Errorf("%.60q is blank, padded, too long or listed twice", choice)
		}
	}
	for choice, score := range d.Scores {
		if !slices.Contains(d.Choices, choice) || math.IsNaN(score) || math.IsInf(score, 0) {
			return "scores", fmt.Errorf("%.60q must be one of the choices, with a finite number", choice)
		}
	}
	return "", nil
}

// Declared is what the config says of labels. The zero value takes any number under any name.
type Declared struct {
	Labels map[string]Definition
	// Categories are those that metrics give. A label without a type may have one as its value.
	Categories []string
}

// answer reads what was written as a label's value and category. Both may be empty.
func (d Declared) answer(name, text, category string) (*float64, string, error) {
	definition := d.Labels[name]
	kind := definition.Kind()
	switch {
	case text == "" && category == "":
		return nil, "", nil
	case kind == Category:
		return definition.choose(name, cmp.Or(category, text))
	case kind != "" && category != "":
		return nil, "", fmt.Errorf("%.60s is declared as %s, so it has no category", name, kind)
	case text == "":
		return nil, cmp.Or(find(d.Categories, category), category), nil
	}
	value, ok := number(text)
	if known := find(d.Categories, text); kind == "" && category == "" {
		if category = known; !ok && known != "" {
			return nil, category, nil
		}
	}
	switch lowest, highest := definition.Bounds(); {
	case kind == YesNo && (!ok || value != 0 && value != 1):
		return nil, "", fmt.Errorf("%.60s has the value %.30q, and must be yes or no", name, text)
	case kind == Scale && (!ok || value < float64(lowest) || value > float64(highest)):
		return nil, "", fmt.Errorf("%.60s has the value %.30q, and must be from %d to %d", name, text, lowest, highest)
	case !ok:
		return nil, "", fmt.Errorf("%.60s has the value %.30q: %w", name, text, errNoValue)
	}
	return &value, category, nil
}

func (d Definition) choose(name, text string) (*float64, string, error) {
	choice := find(d.Choices, text)
	if choice == "" {
		return nil, "", fmt.Errorf("%.60s has the value %.30q, and must be one of: %s", name, text, strings.Join(d.Choices, ", "))
	}
	if score, ok := d.Scores[choice]; ok {
		return &score, choice, nil
	}
	return nil, choice, nil
}

// find returns the choice that a text names in any case, or nothing.
func find(choices []string, text string) string {
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) }); i >= 0 {
		return choices[i]
	}
	return ""
}
