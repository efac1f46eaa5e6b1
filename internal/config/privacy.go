package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/collector-evaluator/collector-evaluator/internal/privacy/redact"
)

// minRedactionKey keeps out keys that are as easy to guess as what they hide.
const minRedactionKey = 16

// Privacy says what is removed from telemetry, and when.
type Privacy struct {
	Redact    Redact    `yaml:"redact"`
	Retention Retention `yaml:"retention"`
}

// Redact is written as true, or as its settings, which also switch it on.
type Redact struct {
	On       bool              `yaml:"-"`
	Detect   []string          `yaml:"detect"`
	Patterns map[string]string `yaml:"patterns"`
	Key      string            `yaml:"key"`
}

// UnmarshalYAML reads either form.
func (r *Redact) UnmarshalYAML(node *yaml.Node) error {
	type settings Redact
	r.On, r.Detect = true, redact.Kinds
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&r.On)
	}
	return node.Decode((*settings)(r))
}

// Retention says how long each kind of data is kept. Zero means for ever.
type Retention struct {
	Spans       time.Duration `yaml:"spans"`
	Transcripts time.Duration `yaml:"transcripts"`
	Scores      time.Duration `yaml:"scores"`
	// OtherSpans is for the traces that have nothing to do with a chat.
	OtherSpans time.Duration `yaml:"other_spans"`
}

// Redactor returns nil if redaction is off. The key is used unless the config
// has one; without either, placeholders are stable only within this process.
func (c *Config) Redactor(key []byte) (*redact.Redactor, error) {
	if !c.Redact.On {
		return nil, nil
	}
	settings := redact.Settings{Kinds: c.Redact.Detect, Key: key, IDs: c.Attributes.IDAttributes()}
	var errs []error
	if c.Redact.Key != "" {
		if settings.Key = []byte(c.Redact.Key); len(settings.Key) < minRedactionKey {
			errs = append(errs, c.source.at("redact.key", fmt.Errorf("must be at least %d characters", minRedactionKey)))
		}
	}
	for i, kind := range c.Redact.Detect {
		if !slices.Contains(redact.Kinds, kind) {
			errs = append(errs, c.source.at(fmt.Sprintf("redact.detect[%d]", i), errors.New("must be one of "+strings.Join(redact.Kinds, ", "))))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Redact.Patterns)) {
		pattern, err := redact.NewPattern(name, c.Redact.Patterns[name])
		settings.Patterns, errs = append(settings.Patterns, pattern), append(errs, c.source.at("redact.patterns."+name, err))
	}
	if len(settings.Kinds)+len(settings.Patterns) == 0 {
		errs = append(errs, c.source.at("redact.detect", errors.New("is empty and there are no patterns, so nothing would be redacted")))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return redact.New(settings), nil
}

func (c *Config) validatePrivacy() error {
	_, err := c.Redactor(nil)
	if c.source.has("redact") && c.Redact.Detect == nil && !c.Redact.On {
		err = c.source.at("redact", errors.New("must be true, false or its settings"))
	}
	check := func(key string, age time.Duration) error {
		if age > 0 || !c.source.has("retention."+key) {
			return nil
		}
		return c.source.at("retention."+key, errors.New("must be a time with its unit, such as 12h or 30d; leave it out to keep them for ever"))
	}
	r := c.Retention
	return errors.Join(err, check("spans", r.Spans), check("transcripts", r.Transcripts), check("scores", r.Scores), check("other_spans", r.OtherSpans))
}
