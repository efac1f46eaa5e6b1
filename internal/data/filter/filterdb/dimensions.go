package filterdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
)

func (q *Query) askOfDimensions(f filter.Filter) {
	f.App, f.Version = "", ""
	q.pairs = f.Pairs()
	for i, pair := range q.pairs {
		if name, value := dimension.Split(pair); value == dimension.None {
			pair = dimension.Pair(name, "")
		}
		q.Args[fmt.Sprint("pair", i)] = pair
	}
}

// HasPairs returns the conditions that a batch, or a turn without one, has each dimension asked for.
// Pass batch_id as the batch for any of the conversation's.
func (q *Query) HasPairs(conversation, turn, batch string) string {
	var conditions strings.Builder
	for i, pair := range q.pairs {
		name, value := dimension.Split(pair)
		// A turn's score does not name its batch, and a turn without a conversation has none.
		ofBatch := fmt.Sprintf(`project = @project AND coalesce(batch_id = %s, true)`, batch)
		sources := []string{fmt.Sprintf(`SELECT unnest((SELECT pairs FROM evaluator.dimension_sets WHERE id = dimension_set)) FROM (
			SELECT * FROM evaluator.turns WHERE conversation_id = %s UNION ALL SELECT * FROM evaluator.turns WHERE id = %s) t WHERE is_current AND %s`,
			conversation, turn, ofBatch)}
		if name == dimension.Topic {
			sources = []string{fmt.Sprintf(`SELECT unnest(assigned) FROM evaluator.batches assigning WHERE conversation_id = %s AND turn_count > 0 AND %s`, conversation, ofBatch)}
		} else if !slices.Contains(dimension.BuiltIn, name) {
			// It may be a metric's category, unless spans bear a dimension of that name.
			sources = append(sources, fmt.Sprintf(`SELECT evaluator.category_pair(metric, category) FROM evaluator.scores
				WHERE (conversation_id = %s OR subject_id = %s) AND is_current AND %s
				AND NOT EXISTS (SELECT FROM evaluator.dimension_values WHERE project = @project AND name = split_part(@pair%d, '=', 1))`, conversation, turn, ofBatch, i))
		}
		form := ` AND EXISTS (SELECT FROM (%s) p(pair) WHERE pair = @pair%d OFFSET 0)`
		if value == dimension.None {
			form = ` AND NOT EXISTS (SELECT FROM (%s) p(pair) WHERE starts_with(pair, @pair%d) OFFSET 0)`
		}
		fmt.Fprintf(&conditions, form, strings.Join(sources, ` UNION ALL `), i)
	}
	return conditions.String()
}
