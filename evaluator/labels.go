package evaluator

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/compare"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func bindLabels(ctx context.Context, tx *storage.Tx, groups []gather.Group, change *compare.Change) error {
	changed := labeldb.Changed{Traces: gather.TracesOf(groups), RetiredTurnIDs: change.Retired}
	for key := range change.Timelines {
		changed.ConversationIDs = append(changed.ConversationIDs, key.ConversationID)
	}
	return labeldb.Follow(ctx, inner.Of(tx), changed)
}
