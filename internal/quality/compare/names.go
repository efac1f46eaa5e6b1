package compare

import (
	"context"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Names has what people call the values that are only ids, by their pairs. It may be nil.
type Names map[string]string

// ReadNames returns those of a project's topics.
func ReadNames(ctx context.Context, tx db.Reader) (Names, error) {
	names := Names{}
	var topic, name string
	err := db.Each(ctx, tx, `SELECT topic, name FROM eval.topics WHERE project = $1 AND name IS NOT NULL`, []any{tx.Project}, []any{&topic, &name},
		func() error { names[dimension.Pair(dimension.Topic, topic)] = name; return nil })
	return names, db.Wrap("read the names of topics", err)
}

// Value writes the value of a pair, after the name of its topic or language.
func (n Names) Value(pair string) string {
	of, value := dimension.Split(pair)
	name := n[pair]
	if of == dimension.Language {
		if tag, err := language.Parse(value); err == nil {
			name = display.English.Tags().Name(tag)
		}
	}
	if name == "" {
		return value
	}
	return name + " (" + value + ")"
}

// Segment writes pairs as "language German (de) with tool refund".
func (n Names) Segment(pairs ...string) string {
	var words []string
	for _, pair := range pairs {
		of, _ := dimension.Split(pair)
		words = append(words, of+" "+n.Value(pair))
	}
	return strings.Join(words, " with ")
}
