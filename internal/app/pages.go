package app

import (
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages"
)

func (s *Server) pages() pages.Pages {
	c := s.Config
	receiver := pages.Receiver{Address: s.Addresses.HTTP, TLS: c.TLS.CertFile != "", Tokens: len(c.Tokens) > 0}
	types := map[string]string{}
	for _, metric := range s.Suite.Metrics {
		types[metric.Info().Name] = metric.Info().Type
	}
	return pages.New(pages.Settings{
		TopicEditor: s.TopicEditor(), TopicCount: c.Topics.Count,
		MetricTypes: types, Learned: s.learned(), Dimensions: c.DimensionNames(s.Suite),
		Store: s.Store, Writer: s.Writer, Grouping: c.Grouping(), TraceURL: c.TraceURL, Receiver: receiver, Logger: s.Logger,
		SeveralProjects: len(c.Projects()) > 1, Alerts: c.Alerts, PublicURL: c.PagesURL(s.Addresses.Web),
	})
}
