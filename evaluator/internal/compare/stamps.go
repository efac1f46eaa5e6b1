package compare

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func idOf(project string, turn *grouping.Turn) string {
	return ids.Derive("turn", project, turn.Root.TraceID, turn.Root.SpanID)
}

func stampOf(id, project string, turn *grouping.Turn) dimensiondb.Stamp {
	return dimensiondb.Stamp{TurnID: id, Set: dimensiondb.Set{Project: project, StartedAt: turn.StartedAt, Pairs: turn.Dimensions}}
}

// Stamps returns the dimensions of those of the groups' turns that are stored, whatever else has changed in them.
func Stamps(ctx context.Context, tx *storage.Tx, groups []gather.Group) (stamps []dimensiondb.Stamp, err error) {
	heads, err := headsOf(ctx, tx, groups)
	if err != nil {
		return nil, err
	}
	starts := map[string]int64{}
	for _, head := range heads {
		if head.Current && head.FrozenAt == nil {
			starts[head.ID] = head.StartedNS
		}
	}
	for _, g := range groups {
		for i := range g.Turns {
			id := idOf(g.Project, &g.Turns[i])
			if start, stored := starts[id]; stored {
				stamp := stampOf(id, g.Project, &g.Turns[i])
				// A set belongs to the hour in which the stored turn starts.
				stamp.StartedAt = time.Unix(0, start)
				stamps = append(stamps, stamp)
			}
		}
	}
	return stamps, nil
}
