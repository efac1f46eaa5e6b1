// Package running records which metrics the servers run, so that a command
// which was given other settings can tell.
package running

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Metric is what is recorded of one metric. It holds no rubric and no secret.
type Metric struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Judge, Model and Host are empty for a metric without a judge. Host is also for OpenAI's.
	Judge string `json:"judge,omitempty"`
	Model string `json:"model,omitempty"`
	Host  string `json:"host,omitempty"`
}

func (m Metric) judge() string {
	if m.Judge == "" {
		return "no judge"
	}
	return strings.TrimSuffix(fmt.Sprintf("judge %s, %s at %s", m.Judge, m.Model, m.Host), " at ")
}

// Suite is the metrics of one config.
type Suite []Metric

// Describe returns the record of a config's suite.
func Describe(c *config.Config, suite *config.Suite) Suite {
	described := Suite{}
	for _, metric := range suite.Metrics {
		info := metric.Info()
		m := Metric{Name: info.Name, Version: info.Version, Judge: info.Judge, Model: info.JudgeModel}
		if base, err := url.Parse(strings.TrimSpace(c.Judges[info.Judge].BaseURL)); err == nil {
			m.Host = base.Host
		}
		described = append(described, m)
	}
	return described
}

// Find returns the metric of a name, or the zero Metric.
func (s Suite) Find(name string) Metric {
	if i := slices.IndexFunc(s, func(m Metric) bool { return m.Name == name }); i >= 0 {
		return s[i]
	}
	return Metric{}
}

// Differences says how the servers' suite differs from s, a phrase for each metric.
func (s Suite) Differences(servers Suite) []string {
	var phrases []string
	for _, theirs := range servers {
		switch ours := s.Find(theirs.Name); {
		case ours.Name == "":
			phrases = append(phrases, fmt.Sprintf("%s (%s) is not here", theirs.Name, theirs.judge()))
		case ours.judge() != theirs.judge():
			phrases = append(phrases, fmt.Sprintf("%s has %s there, and %s here", ours.Name, theirs.judge(), ours.judge()))
		case ours.Version != theirs.Version:
			phrases = append(phrases, fmt.Sprintf("%s has version %s there, and %s here", ours.Name, theirs.Version, ours.Version))
		}
	}
	for _, ours := range s {
		if servers.Find(ours.Name).Name == "" {
			phrases = append(phrases, ours.Name+" is only here")
		}
	}
	return phrases
}

// HasJudge says whether any metric has one.
func (s Suite) HasJudge() bool {
	return slices.ContainsFunc(s, func(m Metric) bool { return m.Judge != "" })
}

// Record notes the suite of a server that is starting.
func Record(ctx context.Context, pool *db.Pool, s Suite) error {
	_, err := pool.Exec(ctx, `
		INSERT INTO evaluator.suite (metrics) VALUES ($1) ON CONFLICT (only_row) DO UPDATE SET metrics = excluded.metrics, started_at = now()`, s)
	return db.Wrap("record the suite", err)
}

// Servers returns the suite of the server that started last, or nil if none has recorded one.
func Servers(ctx context.Context, pool *db.Pool) (s Suite, err error) {
	// check does not migrate, so the table may be still to come.
	var exists bool
	if err = pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		               WHERE nspname = 'evaluator' AND relname = 'suite'
		                 AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'))`).Scan(&exists); exists {
		err = pool.QueryRow(ctx, `SELECT metrics FROM evaluator.suite`).Scan(&s)
	}
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return s, db.Wrap("read the servers' suite", err)
}

// Judged returns those of the metrics of which a project has current results from a judge.
// A zero time is no bound, and no conversations means all.
func Judged(ctx context.Context, pool *db.Pool, project string, metrics []string, since, until time.Time, conversationIDs []string) (judged []string, err error) {
	// The tallies cannot tell: they count a judge's tokens, which not every judge reports.
	err = pool.QueryRow(ctx, `
		SELECT ARRAY(
			SELECT DISTINCT metric FROM evaluator.scores
			WHERE project = $1 AND metric = ANY($2) AND is_current AND status = 'ok' AND judge_model IS NOT NULL
			  AND started_at >= coalesce($3::timestamptz, '-infinity') AND started_at < coalesce($4::timestamptz, 'infinity')
			  AND coalesce(conversation_id = ANY($5::text[]), $5 IS NULL)
			ORDER BY 1)`,
		project, metrics, db.OrNull(since), db.OrNull(until), conversationIDs).Scan(&judged)
	return judged, db.Wrap("look for judged results", err)
}

// Outdated returns the metrics of s whose current results of the past week include some of another version.
func (s Suite) Outdated(ctx context.Context, pool *db.Pool) (names []string, err error) {
	err = pool.QueryRow(ctx, `
		SELECT ARRAY(
			SELECT t.metric FROM evaluator.score_tallies t JOIN jsonb_to_recordset($1) m (name text, version text) ON m.name = t.metric
			WHERE t.metric_version <> m.version AND hour > now() - interval '7 days'
			GROUP BY 1 HAVING sum(scored) > sum(expired) ORDER BY 1)`, s).Scan(&names)
	return names, db.Wrap("look for results of other versions", err)
}
