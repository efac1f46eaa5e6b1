package alerts

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Kind is what went wrong.
type Kind string

// The kinds of alert. The last three are also the built-in rules.
const (
	Rise           Kind = "rise"
	NewVersion     Kind = "new_version"
	OverLimit      Kind = "over_limit"
	JudgeDown      Kind = "judge_down"
	BudgetSpent    Kind = "budget_spent"
	TrafficStopped Kind = "traffic_stopped"
)

// isShared is true of trouble with a judge, which belongs to no one project.
func (k Kind) isShared() bool { return k == JudgeDown || k == BudgetSpent }

// The ways in which an alert ends.
const (
	recovered     = "recovered"
	withdrawn     = "withdrawn"
	metricChanged = "metric_changed"
	lapsed        = "lapsed"
	ruleRemoved   = "rule_removed"
)

// The values of a message's status.
const (
	firing   = "firing"
	resolved = "resolved"
	trial    = "test"
)

// Alert is one spell of trouble.
type Alert struct {
	ID string
	// Number counts the rule's alerts about this Subject, which is an app or a judge.
	Number                 int
	Project, Rule, Subject string
	Kind                   Kind
	Since, FiredAt         time.Time
	ResolvedAt             *time.Time
	Outcome                string
	// Change is nil for the built-in rules.
	Change     *Change
	Deliveries []Delivery
	// GivenTopic is what a person named the segment's topic, and FoundTopic its name from users' words.
	GivenTopic, FoundTopic string
}

// Delivery is the fate of one message.
type Delivery struct {
	Status string `json:"status"`
	To     string `json:"to"`
	// State is pending, sent or failed.
	State    string `json:"state"`
	Attempts int    `json:"attempts"`
	Error    string `json:"error"`
}

// Status is firing or resolved.
func (a Alert) Status() string {
	if a.ResolvedAt == nil {
		return firing
	}
	return resolved
}

const selectAlerts = `
	SELECT id, number, project, rule, subject, kind, since, fired_at, resolved_at, outcome, change,
	       (SELECT coalesce(json_agg(json_build_object('status', status, 'to', route, 'state', state, 'attempts', attempts, 'error', error) ORDER BY id), '[]')
	        FROM evaluator.alert_messages WHERE alert = a.id),
	       coalesce(given_name, ''), coalesce(found_name, '')
	FROM evaluator.alerts a LEFT JOIN LATERAL (
		SELECT given_name, found_name FROM evaluator.topics t WHERE t.project = a.project AND 't' || t.number = a.change->'segment'->>'topic') named ON true `

// List returns a project's alerts and those about judges: first those that are firing, then the latest.
// The status may be empty.
func List(ctx context.Context, tx db.Reader, status string, limit int) ([]Alert, error) {
	all, err := db.Collect[Alert](ctx, tx, selectAlerts+`
		WHERE project IN ($1, '') AND $2 IN ('', CASE WHEN resolved_at IS NULL THEN 'firing' ELSE 'resolved' END)
		ORDER BY resolved_at IS NOT NULL, fired_at DESC, id LIMIT $3`, tx.Project, status, limit)
	for i := range all {
		// An alert about a judge also goes to the addresses of other projects' rules.
		for j := range all[i].Deliveries {
			if all[i].Project == "" {
				all[i].Deliveries[j].To = ""
			}
		}
	}
	return all, db.Wrap("list alerts", err)
}

// Watched is a rule that some replica has.
type Watched struct {
	Name, Watches string
	LookedAt      time.Time
}

// ListRules returns the rules that concern a project.
func ListRules(ctx context.Context, tx db.Reader) ([]Watched, error) {
	all, err := db.Collect[Watched](ctx, tx, `SELECT name, watches, looked_at FROM evaluator.alert_rules WHERE project IN ($1, '') ORDER BY name`, tx.Project)
	return all, db.Wrap("list alert rules", err)
}

// record is a watch's alerts about one subject, the latest first.
type record []Alert

func (r record) open() *Alert {
	if len(r) == 0 || r[0].ResolvedAt != nil {
		return nil
	}
	return &r[0]
}

// calmSince is when the latest alert ended. What came before that has been told of.
func (r record) calmSince() time.Time {
	if len(r) == 0 || r[0].ResolvedAt == nil {
		return time.Time{}
	}
	return *r[0].ResolvedAt
}

// records returns, by subject, the alerts that a look needs: the latest, and all within the horizon.
func (w *watch) records(ctx context.Context, tx db.Reader) (map[string]record, error) {
	all, err := db.Collect[Alert](ctx, tx, selectAlerts+`
		WHERE project = $1 AND rule = $2 AND (resolved_at > now() - $3::interval OR NOT EXISTS (
			SELECT FROM evaluator.alerts WHERE (project, rule, subject) = (a.project, a.rule, a.subject) AND number > a.number))
		ORDER BY number DESC`, w.project, w.Name, horizon)
	bySubject := map[string]record{}
	for _, a := range all {
		bySubject[a.Subject] = append(bySubject[a.Subject], a)
	}
	return bySubject, db.Wrap("read a rule's alerts", err)
}

// Expire removes the alerts that resolved longer ago than scores are kept. Zero means for ever.
func Expire(ctx context.Context, pool *db.Pool, age time.Duration) error {
	if age == 0 {
		return nil
	}
	_, err := pool.Exec(ctx, `
		DELETE FROM evaluator.alerts a WHERE resolved_at < now() - $1::interval
		AND NOT EXISTS (SELECT FROM evaluator.alert_messages WHERE alert = a.id AND state = 'pending')`, age)
	return db.Wrap("expire alerts", err)
}
