package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/topics"
)

func (s *server) listTopics(r *request) (any, error) {
	f, err := filter.FromValues(r.query)
	if r.require(err == nil, "%v", err); r.err != nil {
		return nil, r.err
	}
	var listing *topics.Listing
	err = inner.Of(s.Store).ReadPage(r.Context(), r.project, func(tx db.Reader) (err error) {
		listing, err = topics.List(r.Context(), tx, f, s.TopicCount)
		return err
	})
	if errors.Is(err, rollup.ErrTooMuch) {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	return listing, err
}

func (s *server) editTopic(r *request) (any, error) {
	body, err := r.body()
	if err != nil {
		return nil, err
	}
	var edit topics.Edit
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&edit) != nil || decoder.More() {
		return nil, refuse(http.StatusBadRequest, `the body must be a JSON object with the text "name", "merged_into" or both`)
	}
	err = s.TopicEditor.Apply(r.Context(), r.project, r.PathValue("id"), edit)
	if refused, ok := errors.AsType[*topics.Refusal](err); ok && refused.Unknown {
		return nil, refuse(http.StatusNotFound, "%v", err)
	} else if ok {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	return map[string]string{"topic": r.PathValue("id")}, err
}
