package app

import (
	"net/http"

	"github.com/collector-evaluator/collector-evaluator/internal/serve/api"
)

func (s *Server) api() http.Handler {
	return api.New(api.Settings{
		TopicEditor: s.TopicEditor(), TopicCount: s.Config.Topics.Count,
		Store: s.Store, Evaluator: s.Evaluator, Suite: s.Suite, Writer: s.Writer, Models: s.Models,
		MaxTurns: s.Config.Limits.MaxBatchTurns, ContextTools: s.Config.ContextTools, Dimensions: s.Config.DimensionNames(s.Suite), Logger: s.Logger,
		Alerts: s.Config.Alerts, PublicURL: s.Config.PagesURL(s.Addresses.Web),
	})
}
