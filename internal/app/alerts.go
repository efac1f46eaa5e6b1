package app

import (
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts"
)

func (s *Server) newWatcher() (*alerts.Watcher, error) {
	judges := map[string]alerts.Judge{}
	for _, metric := range s.Suite.Metrics {
		if info := metric.Info(); info.Judge != "" {
			judges[info.Judge] = alerts.Judge{Metrics: append(judges[info.Judge].Metrics, info.Name), HasBudget: s.Suite.Budgets[info.Judge] != nil}
		}
	}
	c := s.Config
	return alerts.New(alerts.Settings{
		Pool: inner.Of(s.Store), Rules: c.Alerts, Projects: c.Projects(), Judges: judges, Idle: c.Idle,
		PublicURL: c.PagesURL(s.Addresses.Web), Logger: s.Logger,
	}, inner.Of(s.Evaluator))
}
