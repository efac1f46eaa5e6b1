// Package labels reads what people said of conversations, from files, requests and telemetry.
package labels

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
)

// The most bytes of each text.
const (
	maxName    = 200
	maxID      = 1000
	maxComment = 10_000
)

// Fields is a label as it was written, by field name.
type Fields map[string]string

var (
	fieldNames = []string{"conversation_id", "batch_id", "turn", "trace_id", "span_id", "name", "value", "category", "author", "comment"}
	traceID    = regexp.MustCompile(`^[0-9a-f]{32}$`)
	spanID     = regexp.MustCompile(`^([0-9a-f]{16})?$`)

	errNoValue = errors.New("write a number such as 4.5, or true/false, yes/no, up/down, pass/fail or good/bad; a category must be declared under labels in the config")

	words = map[string]float64{
		"true": 1, "yes": 1, "up": 1, "pass": 1, "good": 1, "👍": 1,
		"false": 0, "no": 0, "down": 0, "fail": 0, "bad": 0, "👎": 0,
	}
)

// Label checks the fields. Without a value or a category, the label withdraws an earlier one.
func (d Declared) Label(f Fields) (record.Label, error) {
	get := func(name string) string { return strings.TrimSpace(f[name]) }
	l := record.Label{
		ConversationID: f["conversation_id"], BatchID: f["batch_id"],
		TraceID: strings.ToLower(get("trace_id")), SpanID: strings.ToLower(get("span_id")),
		Name: get("name"), Author: get("author"), Comment: get("comment"),
	}
	switch {
	case l.TraceID != "":
		// A row of eval.turns has both addresses. The trace says more.
		l.ConversationID, l.BatchID = "", ""
		if !traceID.MatchString(l.TraceID) || !spanID.MatchString(l.SpanID) {
			return l, errors.New("trace_id must be 32 hex digits, and span_id 16")
		}
	case l.SpanID != "":
		return l, errors.New("span_id needs its trace_id")
	case get("conversation_id") == "":
		return l, errors.New("say what the label is about, with conversation_id or trace_id")
	case get("turn") != "":
		turn, err := strconv.ParseFloat(get("turn"), 64)
		if err != nil || turn != math.Trunc(turn) || turn < 1 || turn > math.MaxInt32 {
			return l, fmt.Errorf("turn %.30q must be a position, counted from 1", get("turn"))
		}
		l.Turn = int(turn)
	}
	switch {
	case l.Name == "":
		return l, errors.New("the label has no name")
	case max(len(l.Name), len(l.Author), len(get("category"))) > maxName, max(len(l.ConversationID), len(l.BatchID)) > maxID, len(l.Comment) > maxComment:
		return l, fmt.Errorf("too long: a name, category or author may have %d bytes, an id %d and a comment %d", maxName, maxID, maxComment)
	}
	var err error
	l.Value, l.Category, err = d.answer(l.Name, get("value"), get("category"))
	return l, err
}

// number reads a value that is written as a number or as a word for yes or no.
func number(text string) (float64, bool) {
	if value, known := words[strings.ToLower(text)]; known {
		return value, true
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

// FromJSON reads one label, and refuses a field that it does not know.
func (d Declared) FromJSON(object []byte) (record.Label, error) {
	return d.fromJSON(object, func(name string) error {
		return fmt.Errorf("unknown field %.30q; a label has %s", name, strings.Join(fieldNames, ", "))
	})
}

// fromJSON passes over the fields that it does not know, unless unknown returns an error.
func (d Declared) fromJSON(object []byte, unknown func(name string) error) (record.Label, error) {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(object, &raw); err != nil {
		return record.Label{}, errors.New("a label must be one JSON object")
	}
	if raw["messages"] != nil {
		return record.Label{}, errors.New("this is a transcript, not a label: import stores its labels without --labels")
	}
	fields := Fields{}
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		if !slices.Contains(fieldNames, name) {
			if err := unknown(name); err != nil {
				return record.Label{}, err
			}
			continue
		}
		if gjson.ParseBytes(raw[name]).Type == gjson.JSON {
			return record.Label{}, fmt.Errorf("%s must be a single value, not an object or a list", name)
		}
		fields[name] = textOf(raw[name])
	}
	// Only null withdraws: a form that was left blank must not delete a label.
	if strings.TrimSpace(fields["value"]+fields["category"]) == "" && string(raw["value"]) != "null" && string(raw["category"]) != "null" {
		return record.Label{}, errors.New("the label has no value")
	}
	return d.Label(fields)
}

// OfTranscript reads the labels field of a transcript. It returns the good ones beside any error.
func (d Declared) OfTranscript(conversationID string, byName map[string]json.RawMessage) ([]record.Label, error) {
	values := map[string]string{}
	for name, value := range byName {
		values[name] = textOf(value)
	}
	return d.each(Fields{"conversation_id": conversationID}, values)
}

// each returns a label at f's address for each value that is not empty, and the first fault.
func (d Declared) each(f Fields, values map[string]string) (labels []record.Label, fault error) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if f["name"], f["value"] = name, values[name]; strings.TrimSpace(values[name]+f["category"]) == "" {
			continue
		}
		if label, err := d.Label(f); err != nil {
			fault = cmp.Or(fault, err)
		} else {
			labels = append(labels, label)
		}
	}
	return labels, fault
}

// textOf keeps every digit of a number, less the ".0" that data frames add to ids.
func textOf(raw json.RawMessage) string {
	if value := gjson.ParseBytes(raw); value.Type != gjson.Number {
		return value.String()
	}
	return strings.TrimSuffix(string(raw), ".0")
}
