package pages

import (
	"cmp"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

// pill is a result in brief, which leads to its page.
type pill struct {
	ID, Name, Value string
	// State is passed, failed, measured, skipped, error or pending.
	State string
	Hint  string
	// Chosen marks the metric that a list is filtered by.
	Chosen bool
}

func newPill(id, name, category string, status conversation.Status, score, threshold *float64, passed *bool) pill {
	p := pill{ID: id, Name: name, Value: cmp.Or(category, numberBeside(score, threshold)), State: "measured"}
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
	p := newPill(s.ID, s.Name, s.Category, s.Status, s.Score, s.Threshold, s.Passed)
	var cut int
	if p.Hint, cut = clip(s.Reason, longestHint); cut > 0 {
		p.Hint += "…"
	}
	return p
}

func pendingPill(a pagedb.Awaited) pill {
	p := pill{Name: a.Metric, Value: "pending", State: "pending", Hint: "It has been asked for, and has not come yet."}
	if a.Deferred {
		p.Hint = "It waits until its judge has budget again."
	}
	return p
}

// pillsOf returns the results of each subject, followed by those that are pending.
func pillsOf(scores []pagedb.ScoreBrief, awaited []pagedb.Awaited) map[string][]pill {
	pills := map[string][]pill{}
	for _, s := range scores {
		pills[s.SubjectID] = append(pills[s.SubjectID], pillOf(s))
	}
	for _, a := range awaited {
		pills[a.SubjectID] = append(pills[a.SubjectID], pendingPill(a))
	}
	return pills
}
