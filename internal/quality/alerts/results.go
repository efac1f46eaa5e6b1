package alerts

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts/rise"
)

const (
	// The recent past is the last so many hours that have results, within the horizon.
	pastHours = 8 * 24
	horizon   = 35 * 24 * time.Hour
	// A turn is live if it arrives so soon after it has ended.
	promptly = 10 * time.Minute
	// A sender with a backlog has caught up once it is no further behind than this.
	caughtUp = time.Hour
)

// results keeps a rule's recent past in memory. It is only a cache: the tallies
// say which hours have changed, so a look mostly reads one or two.
type results struct {
	hours map[time.Time]*hour
	// searched has, by app, the size of the unproven rise that was last searched for a segment.
	searched map[string]int
}

// tally changes whenever an hour's results do.
type tally struct {
	Hour                   time.Time
	Stored, Scored, Failed int64
	// Touched is for a rule that also asks of the conversations. It changes with them, as when one closes and gets its topic.
	Touched string
}

type hour struct {
	tally
	blocks []block
}

// timing is how a result came to be stored.
type timing int

const (
	live timing = iota
	// late spans are live only if their sender went on to catch up.
	late
	// history was imported or backfilled.
	history
)

// stream is what the conversations of a block have in common.
type stream struct {
	App, Version, MetricVersion string
	Timing                      timing
	// Arrival is to ten minutes, and only for those that are late.
	Arrival time.Time
}

type block struct {
	stream
	rise.Block
	leastLag time.Duration
}

// chat is one conversation's results within an hour.
type chat struct {
	stream
	At, StartedAt  time.Time
	Lag            time.Duration
	Results        int
	Weight, Failed float64
}

func (r *results) refresh(ctx context.Context, tx db.Reader, f filter.Filter, idle time.Duration) error {
	// Any change marks its period as stale, until the period's rollup is written anew.
	const ofHour = `project = $1 AND period >= hour AND period < hour + interval '1 hour'`
	tallies, err := db.Collect[tally](ctx, tx, `
		SELECT hour, sum(stored)::bigint, sum(scored)::bigint, sum(failed)::bigint, CASE WHEN $5 THEN concat(
		           (SELECT max(last_at) FROM evaluator.stale_periods WHERE `+ofHour+`),
		           (SELECT string_agg(xmin::text, ' ' ORDER BY period) FROM evaluator.rollups WHERE `+ofHour+`)) ELSE '' END
		FROM evaluator.score_tallies WHERE project = $1 AND metric = $2 AND hour BETWEEN now() - $3::interval AND now() + interval '1 day'
		GROUP BY 1 HAVING sum(stored) > 0 ORDER BY 1 DESC LIMIT $4`,
		tx.Project, f.Metric, horizon, pastHours, len(f.With("metric=", "name=", "app=", "version=").Values()) > 0)
	if err != nil {
		return db.Wrap("read the tallies", err)
	}
	if r.hours == nil {
		r.hours, r.searched = map[time.Time]*hour{}, map[string]int{}
	}
	maps.DeleteFunc(r.hours, func(at time.Time, _ *hour) bool {
		return !slices.ContainsFunc(tallies, func(t tally) bool { return t.Hour.Equal(at) })
	})
	for _, t := range tallies {
		t.Hour = t.Hour.UTC()
		if known := r.hours[t.Hour]; known != nil && known.tally == t {
			continue
		}
		f.From, f.To = t.Hour.Format(time.RFC3339), t.Hour.Add(time.Hour).Format(time.RFC3339)
		chats, err := readChats(ctx, tx, f, idle)
		if err != nil {
			return err
		}
		r.hours[t.Hour] = &hour{t, blocksOf(chats)}
	}
	return nil
}

// readChats orders live conversations by when they were scored. By their start,
// the latest would be only the short ones, and those that sent an end signal.
func readChats(ctx context.Context, tx db.Reader, f filter.Filter, idle time.Duration) ([]chat, error) {
	q, err := filterdb.Compile(ctx, tx, f)
	if err != nil {
		return nil, err
	}
	maps.Copy(q.Args, map[string]any{"promptly": promptly, "scored_within": idle + time.Hour, "live": int(live), "late": int(late), "history": int(history)})
	chats, err := db.Collect[chat](ctx, tx, `
		SELECT app, version, metric_version, timing, CASE timing WHEN @late THEN date_bin('10 minutes', arrived_at, 'epoch') ELSE 'epoch' END,
		       CASE timing WHEN @live THEN requested_at ELSE started_at END AS at, started_at, coalesce(lag, '0'), results, weight, failed
		FROM (
			SELECT coalesce(left(s.app, 200), '(none)') AS app, coalesce(left(s.app_version, 200), '(none)') AS version, s.metric_version,
			       s.conversation_id, CASE WHEN s.conversation_id IS NULL THEN s.turn_id END AS lone,
			       max(CASE WHEN s.run <> 0 OR t.imported IS NOT false OR s.requested_at > t.arrived_at + @scored_within::interval THEN @history::int
			                WHEN t.lag > @promptly::interval THEN @late::int ELSE @live::int END) AS timing,
			       min(s.requested_at) AS requested_at, min(s.started_at) AS started_at, max(t.arrived_at) AS arrived_at, max(t.lag) AS lag,
			       count(*) AS results, sum(w) AS weight, coalesce(sum(w) FILTER (WHERE NOT s.passed), 0) AS failed
			FROM (SELECT *, 1 / coalesce(nullif(sample_probability, 0), 1) AS w FROM `+q.Rows+` s WHERE `+q.Indexed+` AND `+q.Matches+` AND passed IS NOT NULL) s
			LEFT JOIN LATERAL (SELECT t.arrived_at, t.arrived_at - t.ended_at AS lag, `+wasImported+` AS imported
			                   FROM evaluator.turns t WHERE t.id = s.turn_id AND t.is_current LIMIT 1) t ON true
			GROUP BY 1, 2, 3, 4, 5) c
		WHERE `+q.HasTurn("c.conversation_id", "c.lone")+` ORDER BY at, started_at`, q.Args)
	return chats, db.Wrap("read a rule's results", err)
}

func blocksOf(chats []chat) (blocks []block) {
	filling := map[stream]int{}
	for _, c := range chats {
		i, ok := filling[c.stream]
		if !ok || blocks[i].Conversations == rise.BlockSize {
			i, filling[c.stream] = len(blocks), len(blocks)
			blocks = append(blocks, block{c.stream, rise.Block{Version: c.Version, First: c.StartedAt, Last: c.StartedAt}, c.Lag})
		}
		b := &blocks[i]
		b.Add(c.Results, c.Weight, c.Failed)
		b.At, b.First, b.Last, b.leastLag = c.At, earliest(b.First, c.StartedAt), latest(b.Last, c.StartedAt), min(b.leastLag, c.Lag)
	}
	return blocks
}

func earliest(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func latest(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// byApp returns each app's blocks in order, with Live set.
func (r *results) byApp() map[string][]block {
	apps := map[string][]block{}
	for _, at := range slices.SortedFunc(maps.Keys(r.hours), time.Time.Compare) {
		for _, b := range r.hours[at].blocks {
			apps[b.App] = append(apps[b.App], b)
		}
	}
	for _, blocks := range apps {
		var catchUps []time.Time
		for _, b := range blocks {
			if b.Timing == late && b.leastLag <= caughtUp {
				catchUps = append(catchUps, b.Arrival)
			}
		}
		slices.SortFunc(catchUps, time.Time.Compare)
		for i, b := range blocks {
			next, _ := slices.BinarySearchFunc(catchUps, b.Arrival.Add(-promptly), time.Time.Compare)
			blocks[i].Live = b.Timing == live || b.Timing == late && next < len(catchUps) && catchUps[next].Sub(b.Arrival) <= caughtUp
		}
		slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Or(a.At.Compare(b.At), a.First.Compare(b.First)) })
	}
	return apps
}
