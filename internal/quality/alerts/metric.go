package alerts

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts/rise"
)

const (
	// lapsesAfter is when a rate that stays high has become the app's recent past.
	lapsesAfter = 7 * 24 * time.Hour
	// A rise whose evidence is this near its bar is searched for a segment that proves it.
	nearly = 5
	// searchAgain is by how much such a rise must grow to be searched once more.
	searchAgain = 1.1
	// A small rise that is still pouring in, and is not overwhelming, waits up to patience
	// for enough conversations to show its segment. There is only one message to name it in.
	patience, enoughToExplain, overwhelming = 2 * time.Minute, 1000, 10
)

// appResults is what one look knows of one app.
type appResults struct {
	name, metricVersion string
	*rise.History
	releases []rise.Release
	// lastLive is zero without any live result.
	lastLive time.Time
}

func (w *Watcher) lookAtMetric(ctx context.Context, tx db.Reader, one *watch, records map[string]record) (news []Alert, err error) {
	f := one.Filter
	f.Metric = one.Metric
	if err := one.results.refresh(ctx, tx, f, w.Idle); err != nil {
		return nil, err
	}
	apps := one.results.byApp()
	test := rise.Test{Limit: one.Limit, MinChange: one.MinChange, Apps: len(apps)}
	for name, earlier := range records {
		if _, ok := apps[name]; !ok && earlier.open() != nil {
			apps[name] = nil
		}
	}
	for _, name := range slices.Sorted(maps.Keys(apps)) {
		earlier := records[name]
		app, err := newAppResults(ctx, tx, name, apps[name], test, earlier)
		if err != nil {
			return news, err
		}
		var a *Alert
		if open := earlier.open(); open != nil {
			a = app.end(*open, tx.Now)
		} else if a, err = one.begin(ctx, tx, app, earlier.calmSince(), w.Idle); err != nil {
			return news, err
		}
		if a != nil {
			news = append(news, *a)
		}
	}
	return news, nil
}

// newAppResults keeps the metric version that live traffic was last scored with.
// It leaves out past alerts, which would raise the baseline.
func newAppResults(ctx context.Context, tx db.Reader, name string, blocks []block, test rise.Test, earlier record) (app appResults, err error) {
	app.name = name
	for _, b := range blocks {
		if b.Live {
			app.metricVersion, app.lastLive = b.MetricVersion, b.At
		}
	}
	if app.releases, err = releasesOf(ctx, tx, name, blocks); err != nil {
		return app, err
	}
	var kept []rise.Block
	for _, b := range blocks {
		wasTrouble := func(a Alert) bool {
			return a.ResolvedAt != nil && a.Outcome != lapsed && a.Change != nil && !b.At.Before(a.Since) && b.At.Before(*a.ResolvedAt) &&
				(a.Kind != NewVersion || a.Change.CandidateVersion == b.stream.Version)
		}
		if b.MetricVersion == app.metricVersion && !slices.ContainsFunc(earlier, wasTrouble) {
			kept = append(kept, b.Block)
		}
	}
	calmUntil := tx.Now
	if open := earlier.open(); open != nil {
		calmUntil = open.Since
	}
	app.History = rise.NewHistory(test, kept, calmUntil)
	return app, nil
}

// outcome says whether a rise is over, and how.
func (app appResults) outcome(since time.Time, version string, healthy float64, now time.Time) (string, *rise.Recovery) {
	var versions []string
	if i := slices.IndexFunc(app.releases, func(r rise.Release) bool { return r.Version == version }); i >= 0 {
		if app.Withdrawn(version, now) {
			return withdrawn, nil
		}
		// A healthy older version that serves beside it says nothing of this one.
		versions = []string{version}
	}
	if recovery := app.Recovered(since, healthy, versions, now); recovery != nil {
		return recovered, recovery
	}
	return "", nil
}

// end returns the alert with its outcome, or nil while it goes on.
func (app appResults) end(a Alert, now time.Time) *Alert {
	switch {
	case a.Change == nil:
		a.Outcome = ruleRemoved // its name is now another rule's
	case !app.lastLive.IsZero() && app.metricVersion != a.Change.MetricVersion:
		a.Outcome = metricChanged
	case now.Sub(a.FiredAt) > lapsesAfter && (a.Kind != OverLimit || app.lastLive.IsZero()):
		a.Outcome = lapsed
	default:
		healthy := a.Change.Healthy
		if app.Limit != nil {
			healthy = *app.Limit + app.MinChange
		}
		var recovery *rise.Recovery
		if a.Outcome, recovery = app.outcome(a.Since, a.Change.CandidateVersion, healthy, now); a.Outcome == "" {
			return nil
		}
		if recovery != nil {
			a.Change.RateAfter = &recovery.Rate
		}
	}
	return &a
}

// begin returns a new alert, if a rise is proven in the whole or in a segment.
func (w *watch) begin(ctx context.Context, tx db.Reader, app appResults, calmSince time.Time, idle time.Duration) (*Alert, error) {
	r := app.Rise(app.releases, calmSince, tx.Now)
	if r == nil || r.Evidence < r.Bar-nearly {
		delete(w.results.searched, app.name)
		return nil, nil
	}
	proven, pouring := r.Evidence >= r.Bar, tx.Now.Sub(app.lastLive) < lookEvery/2
	if pouring && tx.Now.Sub(r.Since) < patience && r.Conversations < enoughToExplain && r.Evidence < r.Bar+overwhelming {
		return nil, nil
	}
	if over, _ := app.outcome(r.Since, r.Version, r.Healthy, tx.Now); over != "" {
		return nil, nil
	}
	if before := w.results.searched[app.name]; !proven && (w.Limit != nil || float64(r.Conversations) < searchAgain*float64(before) && r.Conversations >= before) {
		return nil, nil
	}
	w.results.searched[app.name] = r.Conversations

	// One very long conversation must not date the rise.
	from := latest(r.From, r.Since.Add(-idle-time.Hour))
	a := &Alert{Subject: app.name, Kind: Rise, Since: r.Since, Change: w.changeOf(r, app, from)}
	if w.Limit != nil {
		a.Kind = OverLimit
	} else if r.Version != "" {
		a.Kind = NewVersion
	}
	evidence, err := a.Change.explain(ctx, tx)
	if err != nil || !proven && evidence < r.Bar {
		return nil, err
	}
	return a, nil
}
