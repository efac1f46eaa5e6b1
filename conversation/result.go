package conversation

// Scope says what a metric scores.
type Scope string

// The scopes of a metric.
const (
	ScopeTurn         Scope = "turn"
	ScopeConversation Scope = "conversation"
)

// Status says how an evaluation ended.
type Status string

// The ways an evaluation ends. Only StatusOK has a score or a category.
const (
	StatusOK      Status = "ok"
	StatusSkipped Status = "skipped"
	StatusError   Status = "error"
)

// Direction says which end of a metric's range is good. It is empty for a
// metric that only measures, such as a count.
type Direction string

// The directions of a metric.
const (
	HigherIsBetter Direction = "higher_is_better"
	LowerIsBetter  Direction = "lower_is_better"
)

// Result is what one metric found for one turn or batch.
type Result struct {
	// Name is the metric's, unless the metric gives several results.
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Score is nil unless Status is StatusOK: a failure is never a number.
	// A result that is ok has a Score, a Category or both.
	Score *float64 `json:"score"`
	// Category is the class that the subject was put in, such as an intent.
	Category string `json:"category,omitempty"`
	// Passed is nil without a score or without a threshold.
	Passed    *bool     `json:"passed"`
	Threshold *float64  `json:"threshold,omitempty"`
	Direction Direction `json:"direction,omitempty"`
	// Reason explains the score, or gives the cause of a skip or an error.
	Reason  string         `json:"reason,omitempty"`
	Details map[string]any `json:"details,omitempty"`

	JudgeModel string `json:"judge_model,omitempty"`
	JudgeUsage Usage  `json:"judge_usage,omitzero"`
}
