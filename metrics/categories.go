package metrics

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/metrics/internal/params"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// mostCategories keeps a schema within what providers allow of a list of choices.
const mostCategories = 250

// category is one of the choices of classify.
type category struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Score       *float64 `json:"score,omitempty"`
}

func (c category) line() string {
	if transcript.Blank(c.Description) {
		return transcript.JSON(c.Name)
	}
	return transcript.JSON(c.Name) + ": " + strings.TrimSpace(c.Description)
}

// categories are written as a list of names or of whole categories, or as a map
// from each name to its description, its score or both.
type categories []category

func (list *categories) UnmarshalJSON(data []byte) error {
	written := gjson.ParseBytes(data)
	if !written.IsArray() && !written.IsObject() {
		return errors.New("must be a list of names, such as [billing, delivery, other]")
	}
	for key, value := range written.ForEach {
		c := category{Name: key.Str}
		switch {
		case value.IsObject():
			if err := params.Strictly([]byte(value.Raw), &c); err != nil {
				return fmt.Errorf("a choice takes a name and a description as text, and a score as a number: %s", strings.TrimPrefix(err.Error(), "json: "))
			}
		case value.IsArray():
			return errors.New("a choice cannot be a list")
		case written.IsArray():
			c.Name = value.String() // YAML reads true and 404 as other than text.
		case value.Type == gjson.Number:
			c.Score = &value.Num
		default:
			c.Description = value.String()
		}
		c.Name = strings.TrimSpace(c.Name)
		*list = append(*list, c)
	}
	return nil
}

func (list categories) validate() error {
	if len(list) < 2 || len(list) > mostCategories {
		return fmt.Errorf("needs from 2 to %d categories, not %d", mostCategories, len(list))
	}
	seen := map[string]bool{}
	for i, c := range list {
		switch folded := strings.ToLower(c.Name); {
		case c.Name == "":
			return fmt.Errorf("choice %d has no name", i+1)
		case !isName(c.Name):
			return fmt.Errorf("choice %d needs a name of at most %d bytes, without control characters", i+1, maxNameBytes)
		case seen[folded]:
			return fmt.Errorf("%q is there twice", c.Name)
		default:
			seen[folded] = true
		}
	}
	return nil
}

// isName says whether a text can name a metric or a category.
func isName(text string) bool {
	return len(text) <= maxNameBytes && !strings.ContainsFunc(text, unicode.IsControl)
}
