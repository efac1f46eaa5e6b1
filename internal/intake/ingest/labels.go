package ingest

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
)

// Labels redacts labels in place and stores them. It works whether or not the Writer is run.
func (w *Writer) Labels(ctx context.Context, project string, labels ...record.Label) error {
	for i := range labels {
		l := &labels[i]
		l.ConversationID = grouping.StoredID(l.ConversationID)
		l.Author, l.Comment = w.Redactor.Text(l.Author), w.Redactor.Text(l.Comment)
	}
	return w.Store.SaveLabels(ctx, project, labels)
}
