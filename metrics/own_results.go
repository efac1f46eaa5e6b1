package metrics

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/params"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// ownParams are the keys of metrics that users compute themselves.
type ownParams struct {
	Scope     conversation.Scope     `json:"scope" oneof:"conversation,turn" doc:"what one result covers"`
	Direction conversation.Direction `json:"direction" oneof:"higher_is_better,lower_is_better" doc:"which end of the score is good"`
}

var ownDefaults = ownParams{Scope: conversation.ScopeConversation}

// readResults reads what an expression or an HTTP scorer gave: one result, a map
// of names to results, or a list of named results, bare or under "results".
func readResults(data []byte, info Info) ([]conversation.Result, error) {
	var list []json.RawMessage
	var byName map[string]json.RawMessage
	switch data = bytes.TrimSpace(data); {
	case !json.Valid(data):
		return nil, errors.New("it is not JSON")
	case data[0] == '[':
		_ = json.Unmarshal(data, &list) // It is valid, and a list.
	case json.Unmarshal(data, &byName) != nil, byName == nil, byName["score"] != nil, byName["status"] != nil, isCategory(byName):
		list, byName = []json.RawMessage{data}, nil
	case len(byName) == 1 && byName["results"] != nil:
		return readResults(byName["results"], info)
	}
	names := slices.Sorted(maps.Keys(byName))
	for _, name := range names {
		list = append(list, byName[name])
	}
	results := make([]conversation.Result, len(list))
	for i, value := range list {
		var err error
		if results[i], err = readResult(value, info); err != nil {
			return nil, err
		}
		if names != nil {
			results[i].Name = names[i]
		}
	}
	return results, nil
}

// isCategory tells one result with a category from named scores, of which one may be called category.
func isCategory(fields map[string]json.RawMessage) bool {
	isText := func(key string) bool { return bytes.HasPrefix(fields[key], []byte(`"`)) }
	return isText("category") || string(fields["category"]) == "null" && (len(fields) == 1 || isText("reason"))
}

// readResult reads a bare score, or an object that has a score or a category.
func readResult(data json.RawMessage, info Info) (conversation.Result, error) {
	given := struct {
		Name     string              `json:"name"`
		Status   conversation.Status `json:"status"`
		Score    json.RawMessage     `json:"score"`
		Category json.RawMessage     `json:"category"`
		Passed   *bool               `json:"passed"`
		Reason   string              `json:"reason"`
		Details  map[string]any      `json:"details"`
	}{}
	if data[0] != '{' {
		given.Score = data
	} else if err := params.Strictly(data, &given); err != nil {
		return conversation.Result{}, fmt.Errorf("a result takes name, status, score, category, passed, reason and details: %w", err)
	}
	r := conversation.Result{Name: given.Name, Status: given.Status, Passed: given.Passed, Reason: given.Reason, Details: given.Details}
	if given.Category != nil && json.Unmarshal(given.Category, &r.Category) != nil {
		return r, fmt.Errorf("a category must be text or null, not %.40s", given.Category)
	}
	switch score := string(given.Score); score {
	case "", "null":
		if r.Status == "" && transcript.Blank(r.Category) && (given.Score != nil || given.Category != nil) {
			r.Status, r.Reason = conversation.StatusSkipped, cmp.Or(r.Reason, "the metric gave no score")
		}
	case "true", "false":
		r.Score = new(0.0)
		if score == "true" {
			*r.Score = 1
		}
		if r.Passed == nil && info.Threshold == nil {
			r.Passed = new(*r.Score == bestScore(info.Direction))
		}
	default:
		if json.Unmarshal(given.Score, &r.Score) != nil {
			return r, fmt.Errorf("a score must be a number, true, false or null, not %.40s", score)
		}
	}
	if info.Threshold != nil && r.Score != nil {
		r.Passed = nil // The configured threshold decides.
	}
	return r, nil
}
