// Package incident tells operators what went wrong in a stage.
package incident

import (
	"context"
	"log/slog"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Log records incidents in the database.
type Log struct {
	Store  *storage.Store
	Logger *slog.Logger
}

// Record counts one incident. Failing to is not worth failing for.
func (l Log) Record(ctx context.Context, project string, kind record.IncidentKind, subject, detail string) {
	l.Count(ctx, record.Incident{Project: project, Kind: kind, Subject: subject, Count: 1, Detail: detail})
}

// Count is Record for any number.
func (l Log) Count(ctx context.Context, incident record.Incident) {
	if err := l.Store.RecordIncidents(ctx, incident); err != nil && ctx.Err() == nil {
		l.Logger.Warn("could not record an incident", "kind", incident.Kind, "error", err)
	}
}
