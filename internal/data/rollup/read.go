package rollup

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// mostSubjects bounds the memory of one read to about a gigabyte.
const mostSubjects = 6_000_000

// ErrTooMuch is the answer to a filter that chooses more than can be held.
var ErrTooMuch = errors.New("this is more than 6 million turns and conversations: choose a shorter time, or one app")

// Size is about how many turns and batches started in a time.
type Size struct {
	// Stale turns are a hundred times slower to read than stored subjects.
	Stored, Stale int
	stale         []stale
}

// SizeOf tells what a read of a time would have to do.
func SizeOf(ctx context.Context, tx db.Reader, from, to time.Time) (size Size, err error) {
	const inTime = ` WHERE project = $1 AND period > $2::timestamptz - interval '15 minutes' AND period < $3`
	size.stale, err = db.Collect[stale](ctx, tx, `
		SELECT project, period, `+turnsOfPeriod+` FROM (SELECT DISTINCT project, period FROM evaluator.stale_periods`+inTime+`) s ORDER BY period`, tx.Project, from, to)
	if err != nil {
		return size, db.Wrap("find stale periods", err)
	}
	for _, s := range size.stale {
		size.Stale += s.Turns
	}
	size.Stored, err = db.Count(ctx, tx, "rollups", `SELECT coalesce(sum(subjects), 0) FROM evaluator.rollups`+inTime, tx.Project, from, to)
	return size, err
}

// Read returns the subjects that a filter chooses, with the results that it chooses.
// Its times count in whole seconds.
func Read(ctx context.Context, tx db.Reader, f filter.Filter) (*Traffic, error) {
	from, to, err := f.Bounds(tx.Now)
	if err != nil {
		return nil, err
	}
	size, err := SizeOf(ctx, tx, from, to)
	if err != nil {
		return nil, err
	}
	among, err := conversationsOf(ctx, tx, f)
	if err != nil {
		return nil, err
	}
	d := newDecoder(f)
	first, end := from.Unix(), to.Add(time.Second-1).Unix()
	d.wantsSubject = func(s Subject) bool {
		return first <= s.At && s.At < end && (s.IsTurn || len(s.Results) > 0) && (among == nil || among[s.Conversation])
	}
	if among == nil && len(f.Pairs()) == 0 {
		if size.Stored+size.Stale > mostSubjects {
			return nil, ErrTooMuch
		}
		d.Subjects = make([]Subject, 0, size.Stored+1)
	}
	add := func(period time.Time, data []byte) error {
		if len(d.Subjects) > mostSubjects {
			return ErrTooMuch
		}
		return d.decode(period.Unix(), data)
	}

	var period time.Time
	var data pgtype.DriverBytes
	err = db.Each(ctx, tx, `
		SELECT period, data FROM evaluator.rollups WHERE project = $1 AND period > $2::timestamptz - interval '15 minutes' AND period < $3
		AND period <> ALL($4) ORDER BY period, part`,
		[]any{tx.Project, from, to, db.Column(size.stale, func(s *stale) time.Time { return s.Period })}, []any{&period, &data},
		func() error { return add(period, data) })
	if err != nil {
		return nil, db.Wrap("read rollups", err)
	}
	return d.Traffic, inChunks(size.stale, func(project string, periods []time.Time) error {
		_, err := build(ctx, tx.Tx, project, periods, func(parts []built) (err error) {
			for _, r := range parts {
				err = cmp.Or(err, add(r.period, r.data))
			}
			return err
		})
		return err
	})
}

func newDecoder(f filter.Filter) *decoder {
	d := &decoder{Traffic: newTraffic()}
	d.wantsMeasure = func(m Measure) bool {
		return cmp.Or(f.Metric, m.Metric) == m.Metric && cmp.Or(f.MetricVersion, m.Version) == m.Version && cmp.Or(f.Name, m.Name) == m.Name
	}
	d.wantsPairs = d.Chooser(f.Pairs())
	return d
}

// conversationsOf answers the parts of a filter that only the tables can. It returns nil without any.
func conversationsOf(ctx context.Context, tx db.Reader, f filter.Filter) (map[uint32]bool, error) {
	if cmp.Or(f.User, f.ID, f.Text, f.Show) == "" {
		return nil, nil
	}
	rest := filter.Filter{Range: f.Range, From: f.From, To: f.To, App: f.App, User: f.User, ID: f.ID, Text: f.Text, Show: f.Show}
	if f.Show != "" && f.Show != filter.TurnError {
		rest.Metric = f.Metric
	}
	q, err := filterdb.Compile(ctx, tx, rest)
	if err != nil {
		return nil, err
	}
	among := map[uint32]bool{}
	var hash int32
	err = db.Each(ctx, tx, `SELECT hashtext(coalesce(nullif(conversation_id, ''), subject_id::text)) FROM (`+q.Matching()+`) m`,
		[]any{q.Args}, []any{&hash}, func() error { among[uint32(hash)] = true; return nil })
	return among, db.Wrap("select conversations", err)
}
