package alerts

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts/rise"
)

// releasesOf orders the versions in an app's blocks by when each was first seen at all.
func releasesOf(ctx context.Context, tx db.Reader, app string, blocks []block) ([]rise.Release, error) {
	var order []rise.Release
	// established is when a version had had a block's worth of conversations.
	counts, established := map[string]int{}, map[string]time.Time{}
	for _, b := range blocks {
		version := b.stream.Version
		if counts[version] == 0 {
			order = append(order, rise.Release{Version: version, Seen: b.First})
		}
		if counts[version] < rise.BlockSize {
			established[version] = b.Last
		}
		counts[version] += b.Conversations
	}
	if len(order) < 2 {
		return order, nil
	}
	var firstHours []*time.Time
	if err := tx.QueryRow(ctx, `
		SELECT ARRAY(SELECT (SELECT min(hour) FROM evaluator.turn_tallies WHERE project = $1 AND app = $2 AND app_version = v)
		             FROM unnest($3::text[]) WITH ORDINALITY AS given (v, n) ORDER BY n)`,
		tx.Project, app, db.Column(order, func(r *rise.Release) string { return r.Version })).Scan(&firstHours); err != nil {
		return nil, db.Wrap("find when versions were first seen", err)
	}
	for i, first := range firstHours {
		if first != nil && order[i].Seen.Sub(*first) >= time.Hour {
			order[i].Seen, established[order[i].Version] = *first, *first
		}
	}
	slices.SortStableFunc(order, func(a, b rise.Release) int { return a.Seen.Compare(b.Seen) })
	// Of two that were both there from the start, chance decides which is seen first. Their numbers do better.
	for i := 1; i < len(order); i++ {
		a, b := order[i-1], order[i]
		together := !b.Seen.After(established[a.Version]) && counts[a.Version] >= rise.BlockSize
		if together && compareNumbers(a.Version, b.Version) > 0 {
			order[i-1], order[i] = b, a
		}
	}
	return order, nil
}

var number = regexp.MustCompile(`[1-9]\d*|0`)

// compareNumbers puts 1.9.0 before 1.10.0.
func compareNumbers(a, b string) int {
	return slices.CompareFunc(number.FindAllString(a, -1), number.FindAllString(b, -1), func(x, y string) int {
		return cmp.Or(len(x)-len(y), cmp.Compare(x, y))
	})
}
