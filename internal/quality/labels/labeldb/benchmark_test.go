package labeldb_test

import (
	"fmt"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// An operation is a round of grouping with 256 conversations, or a label for each of them.
func BenchmarkLabels(b *testing.B) {
	s := storetest.Open(b)
	var spans []apptest.Span
	var changed labeldb.Changed
	for i := range 256 {
		spans, changed.ConversationIDs = append(spans, apptest.Turn(fmt.Sprint(i), 1)), append(changed.ConversationIDs, fmt.Sprint(i))
	}
	s.Process(spans...)
	changed.Traces = storetest.Keys(spans...)
	b.Run("follow without labels", func(b *testing.B) {
		storetest.Check(b, inner.Of(s.Store).Write(b.Context(), func(tx db.Tx) (err error) {
			for b.Loop() {
				storetest.Check(b, labeldb.Follow(b.Context(), tx, changed))
			}
			return nil
		}))
	})
	for _, matched := range []bool{true, false} {
		b.Run(fmt.Sprint("save matched=", matched), func(b *testing.B) {
			for n := 0; b.Loop(); n++ {
				storetest.Check(b, s.SaveLabels(b.Context(), storetest.Project, db.Column(changed.ConversationIDs, func(id *string) record.Label {
					if !matched {
						id = new(fmt.Sprint(*id, "/", n))
					}
					return record.Label{ConversationID: *id, Name: "csat", Value: new(float64(n))}
				})))
			}
		})
	}
}
