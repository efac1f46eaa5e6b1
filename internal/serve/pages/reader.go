package pages

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// reader reads what one page shows: one project, at one moment.
type reader struct {
	pagedb.Reader
	labels labeldb.Reader
	spans  *storage.PageReader
	tx     db.Reader
}

func (s *site) read(ctx context.Context, project string, fn func(reader) error) error {
	return s.Store.ReadPage(ctx, project, func(r *storage.PageReader) error {
		tx := inner.Of(r)
		return fn(reader{pagedb.In(tx), labeldb.In(tx), r, tx})
	})
}
