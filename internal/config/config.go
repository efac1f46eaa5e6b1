// Package config reads the YAML configuration. Every mistake it reports names
// the file, the line and the key.
package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/postgres"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/export"
	"github.com/collector-evaluator/collector-evaluator/receiver"
)

// The roles that a replica can have.
const (
	RoleReceive = "receive"
	RoleWork    = "work"
	RoleWeb     = "web"
)

var allRoles = []string{RoleReceive, RoleWork, RoleWeb}

// Config is the whole configuration.
type Config struct {
	// DatabaseURL, if empty, means a Postgres of our own in DataDir.
	DatabaseURL string `yaml:"database_url"`
	DataDir     string `yaml:"data_dir"`

	GRPC  string   `yaml:"grpc"`
	HTTP  string   `yaml:"http"`
	Web   string   `yaml:"web"`
	Roles []string `yaml:"roles"`
	// AllowedOrigins are the sites whose pages may send to the OTLP/HTTP port.
	AllowedOrigins []string `yaml:"allowed_origins"`

	Settle time.Duration `yaml:"settle"`
	Idle   time.Duration `yaml:"idle"`
	Gap    time.Duration `yaml:"gap"`
	// Workers is how many transactions group at once.
	Workers int `yaml:"workers"`
	// RetryFor is how long an evaluation outlasts its judge's outage.
	RetryFor time.Duration `yaml:"retry_for"`

	Attributes grouping.Keys `yaml:"attributes"`
	// ContextTools name the tools whose results are retrieved context.
	ContextTools []string `yaml:"context_tools"`
	Limits       Limits   `yaml:"limits"`
	// Dimensions has, for each name, the attribute that gives its value.
	Dimensions map[string]string `yaml:"dimensions"`

	Access  `yaml:",inline"`
	Pages   `yaml:",inline"`
	Privacy `yaml:",inline"`
	Export  export.Config `yaml:"export"`

	Judges  map[string]Judge             `yaml:"judges"`
	Metrics []map[string]any             `yaml:"metrics"`
	Labels  map[string]labels.Definition `yaml:"labels"`
	Alerts  []alerts.Rule                `yaml:"alerts"`

	Topics     Topics `yaml:"topics"`
	Embeddings *Judge `yaml:"embeddings"`

	// Profiling serves /debug/pprof/, for the benchmark.
	Profiling bool `yaml:"-"`
	// DryRun is set by a command that has promised to change nothing.
	DryRun bool `yaml:"-"`

	source source
}

// Limits are the receiver's, and those of the stages behind it.
type Limits struct {
	receiver.Limits  `yaml:",inline"`
	MaxBatchTurns    int           `yaml:"max_batch_turns"`
	MaxBatchDuration time.Duration `yaml:"max_batch_duration"`
	// MaxLag is how far grouping may fall behind before senders are told to wait.
	MaxLag time.Duration `yaml:"max_lag"`
}

// Default returns the configuration that applies without a file.
func Default() *Config {
	return &Config{
		DataDir: postgres.DefaultDir(),
		GRPC:    "127.0.0.1:4317", HTTP: "127.0.0.1:4318", Web: "127.0.0.1:4380",
		Roles:  slices.Clone(allRoles),
		Settle: 5 * time.Second, Idle: 15 * time.Minute, Gap: 2 * time.Hour,
		Workers: 2, RetryFor: 24 * time.Hour,
		Topics: Topics{Every: time.Hour},
		Limits: Limits{
			Limits:        receiver.DefaultLimits(),
			MaxBatchTurns: 500, MaxBatchDuration: 24 * time.Hour, MaxLag: time.Minute,
		},
	}
}

// Load reads a file over the defaults. An empty path means no file. Values are
// checked by Validate, once flags have had their say.
func Load(path string) (*Config, error) {
	c := Default()
	if path == "" {
		return c, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	c.source = source{file: path, lines: map[string]int{}}
	return c, c.source.decode(data, c)
}

// Override sets a key from a flag or the environment, if value is not nil.
func Override[T any](c *Config, key string, field, value *T) {
	if value != nil {
		*field = *value
		delete(c.source.lines, key)
	}
}

// Validate reports every mistake in the values, judges and metrics included.
func (c *Config) Validate() error {
	var errs []error
	require := func(ok bool, key, want string) {
		if !ok {
			errs = append(errs, c.source.at(key, errors.New(want)))
		}
	}
	require(c.Settle >= 0, "settle", "cannot be negative")
	require(c.Idle > 0, "idle", "must be more than 0")
	require(c.Gap > 0, "gap", "must be more than 0")
	require(c.Workers > 0, "workers", "must be at least 1")
	require(c.RetryFor >= 0, "retry_for", "cannot be negative")
	require(c.Limits.MaxBatchTurns > 0, "limits.max_batch_turns", "must be at least 1")
	require(c.Limits.MaxBatchDuration > 0, "limits.max_batch_duration", "must be more than 0")
	require(c.Limits.MaxLag > 0, "limits.max_lag", "must be more than 0")
	unknownRole := func(role string) bool { return !slices.Contains(allRoles, role) }
	require(len(c.Roles) > 0 && !slices.ContainsFunc(c.Roles, unknownRole), "roles", "must be one or more of receive, work and web")
	errs = append(errs, c.validateOrigins())
	suite, suiteErr := c.Suite(nil)
	if suiteErr == nil {
		errs = append(errs, c.validateAlerts(suite))
	}
	return errors.Join(append(errs, c.source.within("limits", c.Limits.Validate()),
		c.validateAccess(), c.validatePages(), c.validateDimensions(), c.validatePrivacy(), c.validateExport(), c.validateLabels(), c.validateTopics(), suiteErr)...)
}

// Has reports whether this replica has the role.
func (c *Config) Has(role string) bool { return slices.Contains(c.Roles, role) }

// Grouping returns the settings of grouping.
func (c *Config) Grouping() grouping.Options {
	return grouping.Options{
		Settle: c.Settle, Idle: c.Idle, Gap: c.Gap, Keys: c.Attributes, Dimensions: c.Dimensions, ContextTools: c.ContextTools,
		MaxTurns: c.Limits.MaxBatchTurns, MaxDuration: c.Limits.MaxBatchDuration, MaxSpans: c.Limits.MaxSpansPerTrace,
	}
}
