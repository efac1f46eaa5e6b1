package api

import (
	"net/http"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
)

type labelAnswer struct {
	Name  string   `json:"name"`
	Value *float64 `json:"value"`
}

func (s *server) addLabel(r *request) (any, error) {
	body, err := r.body()
	if err != nil {
		return nil, err
	}
	label, err := labels.FromJSON(body)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	return labelAnswer{label.Name, label.Value}, s.Writer.Labels(r.Context(), r.project, label)
}
