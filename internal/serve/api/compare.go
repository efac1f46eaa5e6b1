package api

import (
	"errors"
	"net/http"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
)

type compareAnswer struct {
	Rows []compare.Line `json:"rows"`
}

func (s *server) compare(r *request) (any, error) {
	asked, err := compare.ParseRequest(r.query.Get("metric"), r.query.Get("base"), r.query.Get("candidate"))
	if r.require(err == nil, "%v", err); r.err != nil {
		return nil, r.err
	}
	var answer compareAnswer
	err = inner.Of(s.Store).ReadPage(r.Context(), r.project, func(tx db.Reader) error {
		found, err := compare.Run(r.Context(), tx, asked.Metric, asked.Base, asked.Candidate)
		answer.Rows = compare.Lines(found, asked.Candidate)
		return err
	})
	if refusal, ok := errors.AsType[compare.Refusal](err); ok {
		return nil, refuse(http.StatusBadRequest, "%s", refusal)
	}
	return answer, err
}
