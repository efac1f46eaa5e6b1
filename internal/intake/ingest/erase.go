package ingest

import (
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// EraseEachForm calls erase with each form in which an id may have been stored: as
// it was sent, and as redaction leaves it where its attribute is not known to be an id.
func (w *Writer) EraseEachForm(id string, erase func(stored string) (storage.Erased, error)) (storage.Erased, error) {
	total, err := erase(grouping.StoredID(id))
	if redacted := w.Redactor.Text(id); redacted != id && err == nil {
		var erased storage.Erased
		erased, err = erase(grouping.StoredID(redacted))
		total.Add(erased)
	}
	return total, err
}
