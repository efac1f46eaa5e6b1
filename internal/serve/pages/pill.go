package pages

import (
	"cmp"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

// pill is a result in brief, which leads to its page.
type pill struct {
	ID, Name, Value string
	// State is passed, failed, measured, skipped or error.
	State string
	Hint  string
	// Chosen marks the metric that a list is filtered by.
	Chosen bool
}

func newPill(id, name string, status conversation.Status, score *float64, category string, passed *bool) pill {
	p := pill{ID: id, Name: name, Value: cmp.Or(category, number(score)), State: "measured"}
	switch {
	case status != conversation.StatusOK:
		p.Value, p.State = string(status), string(status)
	case passed != nil && *passed:
		p.State = "passed"
	case passed != nil:
		p.State = "failed"
	}
	return p
}

func pillOf(s pagedb.ScoreBrief) pill {
	const longestHint = 400
	p := newPill(s.ID, s.Name, s.Status, s.Score, s.Category, s.Passed)
	var cut int
	if p.Hint, cut = clip(s.Reason, longestHint); cut > 0 {
		p.Hint += "…"
	}
	return p
}
