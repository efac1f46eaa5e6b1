package storage

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// IncidentKind says where something went wrong.
type IncidentKind string

// The kinds of incident, with what the subject of each is.
const (
	Refused              IncidentKind = "refused"                // the cause
	TraceSetAside        IncidentKind = "trace_set_aside"        // the trace id
	TraceCut             IncidentKind = "trace_cut"              // the trace id
	ConversationSetAside IncidentKind = "conversation_set_aside" // the conversation id
	EvaluationDelayed    IncidentKind = "evaluation_delayed"     // the metric
)

// incidentsKeptFor is how long operators can look back.
const incidentsKeptFor = 7 * 24 * time.Hour

// Incident is something that went wrong, once or several times.
type Incident struct {
	Project string
	Kind    IncidentKind
	Subject string
	Count   int64
	// Detail is the latest error.
	Detail string
}

// RecordIncidents adds to the present minute's counts.
func (s *Store) RecordIncidents(ctx context.Context, incidents ...Incident) error {
	var batch pgx.Batch
	for _, i := range incidents {
		batch.Queue(`
			INSERT INTO evaluator.incidents AS i (minute, project, kind, subject, count, detail)
			VALUES (date_trunc('minute', now()), $1, $2, $3, $4, left($5, 1000))
			ON CONFLICT (minute, project, kind, subject) DO UPDATE SET count = i.count + excluded.count, detail = excluded.detail`,
			i.Project, string(i.Kind), text(i.Subject), i.Count, text(i.Detail))
	}
	return wrap("record incidents", s.pool.SendBatch(ctx, &batch).Close())
}

// ForgetIncidents deletes the incidents that are too old to matter.
func (s *Store) ForgetIncidents(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM evaluator.incidents WHERE minute < now() - $1::interval`, incidentsKeptFor)
	return wrap("forget old incidents", err)
}
