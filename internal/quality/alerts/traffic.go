package alerts

import (
	"context"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

const (
	// By default a silence must last this long, and have missed this many turns.
	shortestSilence = 10 * time.Minute
	missedTurns     = 50
	// longestSilence is how long an app is remembered.
	longestSilence = 24 * time.Hour

	ofApp = `t.project = $1 AND coalesce(left(t.app, 200), '(none)') = a.app`
)

// lastHeard is when an app's latest live turn arrived.
type lastHeard struct {
	App string
	At  time.Time
}

func (w *watch) lookAtTraffic(ctx context.Context, tx db.Reader, records map[string]record) (news []Alert, err error) {
	// The tallies say in which hours to look, so that a silent app costs no more than a busy one.
	apps, err := db.Collect[lastHeard](ctx, tx, `
		SELECT a.app, t.arrived_at
		FROM (SELECT app, max(hour) AS hour FROM evaluator.turn_tallies
		      WHERE project = $1 AND hour BETWEEN now() - $2::interval - interval '2 hours' AND now() AND $3 IN ('', app) AND turns > 0 GROUP BY 1) a,
		LATERAL (SELECT t.arrived_at FROM evaluator.turns t
		         WHERE t.started_at >= a.hour - interval '1 hour' AND t.started_at < a.hour + interval '1 hour' AND `+ofApp+`
		           AND t.arrived_at - t.ended_at <= $4::interval AND NOT `+wasImported+` ORDER BY t.started_at DESC LIMIT 1) t`,
		tx.Project, longestSilence, w.Filter.App, promptly)
	if err != nil {
		return nil, db.Wrap("look at the traffic", err)
	}
	for _, heard := range apps {
		earlier := records[heard.App]
		if open := earlier.open(); open != nil && heard.At.After(open.Since) {
			news = append(news, open.ended(recovered))
		}
		if len(earlier) > 0 && (earlier.open() != nil || !heard.At.After(earlier[0].Since)) {
			continue
		}
		silence := tx.Now.Sub(heard.At)
		stopped := w.After > 0 && silence >= w.After
		if w.After == 0 && silence >= shortestSilence {
			if stopped, err = isUnusual(ctx, tx, heard); err != nil {
				return nil, db.Wrap("look at the usual traffic", err)
			}
		}
		if stopped {
			news = append(news, Alert{Subject: heard.App, Kind: TrafficStopped, Since: heard.At})
		}
	}
	for app, earlier := range records {
		isHeard := func(h lastHeard) bool { return h.App == app }
		if open := earlier.open(); open != nil && tx.Now.Sub(open.FiredAt) > lapsesAfter && !slices.ContainsFunc(apps, isHeard) {
			news = append(news, open.ended(lapsed))
		}
	}
	return news, nil
}

// isUnusual says whether the hours of a silence were busy on each day of the past
// week, so that nights and weekends pass. On an app's first day it asks the hours before.
func isUnusual(ctx context.Context, tx db.Reader, heard lastHeard) (unusual bool, err error) {
	err = tx.QueryRow(ctx, `
		WITH a AS (
			SELECT $2::text AS app, greatest((SELECT min(hour) + interval '1 hour' FROM evaluator.turn_tallies WHERE project = $1 AND app = $2),
			                                 (SELECT min(started_at) FROM evaluator.turns)) AS known_from
		), days AS (
			SELECT d * interval '24 hours' AS back FROM a, generate_series(1, 7) d WHERE $3::timestamptz - d * interval '24 hours' >= known_from
		)
		SELECT bool_and(EXISTS (SELECT FROM evaluator.turns t WHERE t.started_at BETWEEN $3 - back AND now() - back AND `+ofApp+` AND t.is_current OFFSET $4))
		FROM a, (SELECT back FROM days UNION ALL SELECT now() - $3 WHERE NOT EXISTS (SELECT FROM days)) d`,
		tx.Project, heard.App, heard.At, missedTurns-1).Scan(&unusual)
	return unusual, err
}
