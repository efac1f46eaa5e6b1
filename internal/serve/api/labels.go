package api

import (
	"net/http"

	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
)

type labelAnswer struct {
	Name     string   `json:"name"`
	Value    *float64 `json:"value"`
	Category string   `json:"category,omitempty"`
}

func (s *server) addLabel(r *request) (any, error) {
	body, err := r.body()
	if err != nil {
		return nil, err
	}
	label, err := s.Writer.Declared.FromJSON(body)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	if label.Author, err = access.VisitorOf(r.Context()).Author(label.Author); err != nil {
		return nil, refuse(http.StatusForbidden, "%v", err)
	}
	return labelAnswer{label.Name, label.Value, label.Category}, s.Writer.Labels(r.Context(), r.project, label)
}
