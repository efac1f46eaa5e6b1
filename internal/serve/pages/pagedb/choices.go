package pagedb

import (
	"context"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
)

// FilterChoices are the values that filters can take.
type FilterChoices struct {
	Apps, Versions, Metrics []string
	// Measures are the metrics that have no bad end.
	Measures []string
	// Earliest and Latest are the first and last hours with traffic, and nil if there has been none.
	Earliest, Latest *time.Time
	// Releases are in the order in which they were first seen.
	Releases []Release
	// Dimensions has the values of those other than app and version. It is the caller's to fill.
	Dimensions map[string][]string
	// Names are also the caller's to fill.
	Names compare.Names
}

// Release is one version of one app.
type Release struct{ App, Version string }

// VersionsOf lists an app's versions, or for "" those of all, the newest first.
func (c FilterChoices) VersionsOf(app string) (versions []string) {
	listed := map[string]bool{}
	for _, r := range slices.Backward(c.Releases) {
		if (app == "" || r.App == app) && !listed[r.Version] {
			versions, listed[r.Version] = append(versions, r.Version), true
		}
	}
	return versions
}

// FilterChoices lists what the project has stored. It hops along an index from
// one name to the next, so a long history costs no more than a short one.
func (r Reader) FilterChoices(ctx context.Context) (c FilterChoices, err error) {
	err = r.tx.QueryRow(ctx, `
		WITH RECURSIVE scored AS (
			(SELECT app, app_version, metric, direction, hour FROM evaluator.score_tallies WHERE project = $1 ORDER BY 1, 2, 3, 4, 5 LIMIT 1)
			UNION ALL
			SELECT next.* FROM scored s, LATERAL (
				SELECT app, app_version, metric, direction, hour FROM evaluator.score_tallies
				WHERE project = $1 AND (app, app_version, metric, direction, hour) > (s.app, s.app_version, s.metric, s.direction, 'infinity')
				ORDER BY 1, 2, 3, 4, 5 LIMIT 1) next
		), talked AS (
			(SELECT app, app_version, hour FROM evaluator.turn_tallies WHERE project = $1 ORDER BY 1, 2, 3 LIMIT 1)
			UNION ALL
			SELECT next.* FROM talked t, LATERAL (
				SELECT app, app_version, hour FROM evaluator.turn_tallies
				WHERE project = $1 AND (app, app_version, hour) > (t.app, t.app_version, 'infinity') ORDER BY 1, 2, 3 LIMIT 1) next
		), seen AS (
			SELECT app, app_version, hour AS first, (
				SELECT max(hour) FROM evaluator.score_tallies
				WHERE (project, app, app_version, metric, direction) = ($1, s.app, s.app_version, s.metric, s.direction)) AS last
			FROM scored s
			UNION ALL
			SELECT app, app_version, hour, (
				SELECT max(hour) FROM evaluator.turn_tallies WHERE (project, app, app_version) = ($1, t.app, t.app_version))
			FROM talked t
		), releases AS (
			SELECT app, app_version, min(first) AS first, count(*) OVER (PARTITION BY app, min(first)) BETWEEN 2 AND 50 AS tied FROM seen GROUP BY 1, 2)
		SELECT ARRAY(SELECT DISTINCT app FROM seen ORDER BY 1),
		       ARRAY(SELECT ROW(app, app_version) FROM releases r ORDER BY first,
		             -- Within an hour the turns tell, and failing that the numbers in the names.
		             (SELECT started_at FROM evaluator.turns WHERE tied AND started_at >= first AND started_at < first + interval '1 hour'
		              AND (project, app, app_version) = ($1, r.app, r.app_version) ORDER BY 1 LIMIT 1),
		             ARRAY(SELECT n[1]::numeric FROM regexp_matches(app_version, '[0-9]+', 'g') n), app_version),
		       ARRAY(SELECT DISTINCT metric FROM scored ORDER BY 1),
		       ARRAY(SELECT metric FROM scored GROUP BY 1 HAVING max(direction) = ''),
		       min(first), max(last) FROM seen`,
		r.tx.Project).Scan(&c.Apps, &c.Releases, &c.Metrics, &c.Measures, &c.Earliest, &c.Latest)
	c.Versions = c.VersionsOf("")
	return c, db.Wrap("list apps and metrics", err)
}
