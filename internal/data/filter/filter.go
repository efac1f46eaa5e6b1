// Package filter says which conversations are meant, in the same words for an
// address, a command line and the config file. Package filterdb selects them.
package filter

import (
	"cmp"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Filter chooses conversations. An empty field means any.
//
// Every field is text as its author wrote it, so "7d" keeps moving with the
// clock. Its yaml tag is also its key in an address, and the other tags make a
// flag of it. No flag has an environment twin, which would narrow silently.
type Filter struct {
	Range         string `yaml:"range" json:"range,omitempty" env:"-" placeholder:"RANGE" help:"The last 24h, 7d, 30d or 90d, in whole hours, or all."`
	From          string `yaml:"from" json:"from,omitempty" env:"-" name:"since" aliases:"from" placeholder:"WHEN" help:"From this start: 2026-01-31, 2026-01-31T09:00:00Z, or 36h or 7d ago."`
	To            string `yaml:"to" json:"to,omitempty" env:"-" name:"until" aliases:"to" placeholder:"WHEN" help:"Up to this start, which is not included."`
	App           string `yaml:"app" json:"app,omitempty" env:"-" placeholder:"NAME" help:"Only this app."`
	Version       string `yaml:"version" json:"version,omitempty" env:"-" name:"app-version" placeholder:"VERSION" help:"Only this version of it."`
	Environment   string `yaml:"environment" json:"environment,omitempty" env:"-" placeholder:"NAME" help:"Only this environment."`
	Model         string `yaml:"model" json:"model,omitempty" env:"-" placeholder:"NAME" help:"Only those that this model answered."`
	Tool          string `yaml:"tool" json:"tool,omitempty" env:"-" placeholder:"NAME" help:"Only those that called this tool."`
	FailedTool    string `yaml:"failed_tool" json:"failed_tool,omitempty" env:"-" placeholder:"NAME" help:"Only those in which this tool failed."`
	Language      string `yaml:"language" json:"language,omitempty" env:"-" placeholder:"CODE" help:"Only this language, such as de."`
	Topic         string `yaml:"topic" json:"topic,omitempty" env:"-" placeholder:"TOPIC" help:"Only this topic."`
	User          string `yaml:"user" json:"user,omitempty" env:"-" placeholder:"ID" help:"Only this user."`
	ID            string `yaml:"id" json:"id,omitempty" env:"-" aliases:"conversation" placeholder:"ID" help:"The id of a conversation, a trace or a user."`
	Text          string `yaml:"q" json:"q,omitempty" env:"-" name:"search" aliases:"q,text" placeholder:"TEXT" help:"A phrase in a message."`
	Metric        string `yaml:"metric" json:"metric,omitempty" env:"-" placeholder:"NAME" help:"Only those with a result of this metric."`
	MetricVersion string `yaml:"metric_version" json:"metric_version,omitempty" env:"-" placeholder:"HASH" help:"Only this version of the metric."`
	Name          string `yaml:"name" json:"name,omitempty" env:"-" placeholder:"NAME" help:"Only this result, of a metric that gives several."`
	Show          string `yaml:"show" json:"show,omitempty" env:"-" placeholder:"OUTCOME" help:"Only those with a score that is failed, error or skipped, or with a turn_error."`
	Sort          string `yaml:"sort" json:"sort,omitempty" env:"-" placeholder:"ORDER" help:"newest (default) or worst."`
	// Dimensions are the config's own, and the categories of metrics. In an address each is a key by itself.
	Dimensions map[string]string `yaml:"dimensions" json:"dimensions,omitempty" env:"-" name:"dimension" mapsep:"none" placeholder:"NAME=VALUE" help:"Only this value of your own dimension, or this category of a metric."`
}

// The values of Show.
const (
	ScoreFailed  = "failed"
	ScoreError   = "error"
	ScoreSkipped = "skipped"
	TurnError    = "turn_error"
)

// The values of Sort.
const (
	Newest = "newest"
	Worst  = "worst"
)

const longestText = 500

// fields visits each field with its key.
func (f *Filter) fields(visit func(key string, value *string)) {
	for field, value := range reflect.ValueOf(f).Elem().Fields() {
		if text, ok := value.Addr().Interface().(*string); ok {
			visit(field.Tag.Get("yaml"), text)
		}
	}
}

// Keys lists the keys that an address can have, given the names of further dimensions.
func Keys(dimensions ...string) (keys []string) {
	new(Filter).fields(func(key string, _ *string) { keys = append(keys, key) })
	return append(keys, dimensions...)
}

// FromValues reads and checks the filter in an address, given the names of
// further dimensions. Other keys are the caller's to take or refuse.
func FromValues(values url.Values, dimensions ...string) (Filter, error) {
	var f Filter
	for _, key := range Keys(dimensions...) {
		if value := values.Get(key); value != "" {
			f = f.With(key + "=" + value)
		}
	}
	f.ID, f.Text = strings.TrimSpace(f.ID), strings.TrimSpace(f.Text)
	return f, f.Check()
}

// Values is the reverse of FromValues.
func (f Filter) Values() url.Values {
	values := url.Values{}
	for name, value := range f.Dimensions {
		values.Set(name, value)
	}
	f.fields(func(key string, value *string) {
		if *value != "" {
			values.Set(key, *value)
		}
	})
	return values
}

// Check names the first value that cannot be meant.
func (f Filter) Check() (err error) {
	for key, value := range f.Values() {
		if text := key + value[0]; !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			err = fmt.Errorf("%s must be UTF-8 without NUL", key)
		}
	}
	if utf8.RuneCountInString(f.Text) > longestText {
		err = fmt.Errorf("the text to search for is longer than %d characters", longestText)
	}
	_, _, badTime := f.Bounds(time.Now())
	return cmp.Or(err, badTime, oneOf("show", f.Show, ScoreFailed, ScoreError, ScoreSkipped, TurnError), oneOf("sort", f.Sort, Newest, Worst))
}

func oneOf(key, value string, known ...string) error {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("%s is %.40q, and must be one of: %s", key, value, strings.Join(known, ", "))
}
