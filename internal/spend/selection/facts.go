package selection

import (
	"cmp"
	"maps"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
)

// facts are what an expression sees. Of a batch's turns, the latest that has a value gives it.
type facts struct {
	Project        string         `expr:"project"`
	ConversationID string         `expr:"conversation_id"`
	App            string         `expr:"app"`
	AppVersion     string         `expr:"app_version"`
	UserID         string         `expr:"user_id"`
	Attributes     map[string]any `expr:"attributes"`
	Metadata       map[string]any `expr:"metadata"`
	TurnCount      int            `expr:"turn_count"`

	Environment string   `expr:"environment"`
	Model       string   `expr:"model"`
	Language    string   `expr:"language"`
	Topic       string   `expr:"topic"`
	Tools       []string `expr:"tools"`
	FailedTools []string `expr:"failed_tools"`
	// Dimensions has them all by name, the two above as the lists tool and failed_tool.
	Dimensions map[string]any `expr:"dimensions"`

	Scores map[string]any  `expr:"scores"`
	Passed map[string]bool `expr:"passed"`
	Failed map[string]bool `expr:"failed"`
	// Doubt is a learned metric's. It is 1 without a prediction, so that a sample can gather the first examples.
	Doubt map[string]float64 `expr:"doubt"`
}

// facts gathers no more than e reads.
func (e *expression) facts(s Subject) *facts {
	f := &facts{Project: s.Project, ConversationID: s.Batch.ConversationID, TurnCount: len(s.Batch.Turns)}
	for i := range s.Batch.Turns {
		t := &s.Batch.Turns[i]
		f.App, f.AppVersion, f.UserID = cmp.Or(t.App, f.App), cmp.Or(t.AppVersion, f.AppVersion), cmp.Or(t.UserID, f.UserID)
	}
	f.addDimensions(s.Batch.Turns)
	if e.reads("attributes") {
		f.Attributes = merged(s.Batch.Turns, func(t *conversation.Turn) map[string]any { return t.Attributes })
	}
	if e.reads("metadata") {
		f.Metadata = merged(s.Batch.Turns, func(t *conversation.Turn) map[string]any { return t.Metadata })
	}
	if len(e.metrics) > 0 {
		f.Scores, f.Passed, f.Failed, f.Doubt = map[string]any{}, map[string]bool{}, map[string]bool{}, map[string]float64{}
	}
	for _, metric := range e.metrics {
		f.addResults(metric.Info().Name, s.Results(metric))
	}
	return f
}

func (f *facts) addDimensions(turns []conversation.Turn) {
	var all []string
	latest := map[string]string{}
	for i := range turns {
		all = append(all, turns[i].Dimensions...)
		for _, pair := range turns[i].Dimensions {
			name, value := dimension.Split(pair)
			latest[name] = value
		}
	}
	f.Environment, f.Model, f.Language, f.Topic = latest[dimension.Environment], latest[dimension.Model], latest[dimension.Language], latest[dimension.Topic]
	values := dimension.Values(all)
	f.Tools, f.FailedTools, f.Dimensions = values[dimension.Tool], values[dimension.FailedTool], map[string]any{}
	for name, value := range latest {
		f.Dimensions[name] = value
	}
	f.Dimensions[dimension.Tool], f.Dimensions[dimension.FailedTool] = f.Tools, f.FailedTools
}

func merged(turns []conversation.Turn, of func(*conversation.Turn) map[string]any) map[string]any {
	all := map[string]any{}
	for i := range turns {
		maps.Copy(all, of(&turns[i]))
	}
	return all
}

// addResults files each of several results under "metric.result". The metric as a whole fails if any does.
func (f *facts) addResults(metric string, results []conversation.Result) {
	f.Doubt[metric] = 1
	for _, r := range results {
		if doubt, ok := r.Details["doubt"].(float64); ok {
			f.Doubt[metric] = doubt
		}
		key := metric
		if r.Name != metric {
			key += "." + r.Name
		}
		if r.Category != "" {
			f.Dimensions[dimension.OfMetric(metric)] = r.Category
		}
		if r.Score != nil {
			f.Scores[key] = *r.Score
		}
		if r.Passed != nil {
			f.Passed[key], f.Failed[key] = *r.Passed, !*r.Passed
		}
	}
	f.Failed[metric] = slices.ContainsFunc(results, func(r conversation.Result) bool { return r.Passed != nil && !*r.Passed })
	f.Passed[metric] = !f.Failed[metric] && slices.ContainsFunc(results, func(r conversation.Result) bool { return r.Passed != nil })
}
