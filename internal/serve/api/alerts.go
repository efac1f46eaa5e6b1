package api

import (
	"net/http"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts"
)

type alertsAnswer struct {
	Alerts []listedAlert `json:"alerts"`
}

type listedAlert struct {
	alerts.Message
	Deliveries []alerts.Delivery `json:"deliveries"`
}

type triedAnswer struct {
	Tried []alerts.Tried `json:"tried"`
}

func (s *server) listAlerts(r *request) (any, error) {
	status, page := r.oneOf("status", "firing", "resolved"), r.page(100, 1000)
	if r.err != nil {
		return nil, r.err
	}
	answer := alertsAnswer{[]listedAlert{}}
	err := inner.Of(s.Store).Read(r.Context(), r.project, func(tx db.Reader) error {
		all, err := alerts.List(r.Context(), tx, status, page.limit)
		for _, a := range all {
			answer.Alerts = append(answer.Alerts, listedAlert{a.Message(s.PublicURL), a.Deliveries})
		}
		return err
	})
	return answer, err
}

func (s *server) testAlert(r *request) (any, error) {
	if r.err != nil {
		return nil, r.err
	}
	tried, err := alerts.Test(r.Context(), s.Alerts, r.project, r.query.Get("rule"), s.PublicURL)
	if err != nil {
		return nil, refuse(http.StatusNotFound, "%v", err)
	}
	return triedAnswer{tried}, nil
}
