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
	case json.Unmarshal(data, &byName) != nil, byName == nil, byName["score"] != nil, byName["status"] != nil:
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

// readResult reads a bare score, or an object that has one.
func readResult(data json.RawMessage, info Info) (conversation.Result, error) {
	given := struct {
		Name    string              `json:"name"`
		Status  conversation.Status `json:"status"`
		Score   json.RawMessage     `json:"score"`
		Passed  *bool               `json:"passed"`
		Reason  string              `json:"reason"`
		Details map[string]any      `json:"details"`
	}{}
	if data[0] != '{' {
		given.Score = data
	} else if err := params.Strictly(data, &given); err != nil {
		return conversation.Result{}, fmt.Errorf("a result takes name, status, score, passed, reason and details: %w", err)
	}
	r := conversation.Result{Name: given.Name, Status: given.Status, Passed: given.Passed, Reason: given.Reason, Details: given.Details}
	switch score := string(given.Score); score {
	case "":
	case "null":
		if r.Status == "" {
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
	if info.Threshold != nil {
		r.Passed = nil // The configured threshold decides.
	}
	return r, nil
}
