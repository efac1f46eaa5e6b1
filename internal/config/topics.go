package config

import (
	"errors"
	"fmt"
	"time"

	"github.com/collector-evaluator/collector-evaluator/judge"
)

const (
	// MostTopics is the most that can be asked for.
	MostTopics = 200
	// embedderName is what the embeddings' budget and series go by, among the judges'.
	embedderName = "embeddings"
)

// Topics says how topics are found.
type Topics struct {
	// Every is the time between refits of an app that has new conversations. With 0, only the command refits.
	Every time.Duration `yaml:"every"`
	// Count fixes the number of topics of each app.
	Count int `yaml:"count"`
	// Judge names the topics. None does unasked, since it is shown conversations that no metric may have chosen.
	Judge string `yaml:"judge"`
}

func (c *Config) validateTopics() error {
	var errs []error
	if c.Topics.Every < 0 {
		errs = append(errs, c.source.at("topics.every", errors.New("cannot be negative")))
	}
	if c.Topics.Count < 0 || c.Topics.Count > MostTopics {
		errs = append(errs, c.source.at("topics.count", fmt.Errorf("must be from 1 to %d; leave it out to let the data decide", MostTopics)))
	}
	if _, known := c.Judges[c.Topics.Judge]; !known && c.Topics.Judge != "" {
		errs = append(errs, c.source.at("topics.judge", fmt.Errorf("no judge is named %.60q: name one of judges, or leave it out", c.Topics.Judge)))
	}
	return errors.Join(errs...)
}

func (c *Config) addEmbedder(suite *Suite, meter func(string, Judge) judge.Meter) (err error) {
	if c.Embeddings == nil {
		return nil
	}
	entry := *c.Embeddings
	if _, taken := c.Judges[embedderName]; taken {
		return c.source.at("judges."+embedderName, errors.New("would share its budget with embeddings: give this judge another name"))
	}
	if entry.Model == "" && entry.Azure.Deployment == "" {
		return c.source.at(embedderName, errors.New("model is required: name the model that makes the embeddings"))
	}
	if entry.Budget != nil {
		if err := entry.Budget.Validate(entry.Prices); err != nil {
			return c.source.within(embedderName+".budget", err)
		}
		suite.Budgets[embedderName] = entry.Budget
	}
	entry.Meter = meter(embedderName, entry)
	suite.Embedder, err = judge.New(entry.Config)
	return c.source.within(embedderName, err)
}
