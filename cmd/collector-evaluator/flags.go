package main

import (
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
)

// globals are the flags of every command. A nil flag leaves the config file's value.
type globals struct {
	Config      string  `placeholder:"FILE" help:"YAML configuration."`
	DatabaseURL *string `placeholder:"URL" help:"Your Postgres. Without it, one runs in --data-dir."`
	DataDir     *string `placeholder:"DIR" help:"Where the built-in Postgres keeps its data."`
	JudgeModel  *string `placeholder:"MODEL" help:"The default judge's model. Naming one turns on judged metrics."`
	JudgeURL    *string `placeholder:"URL" help:"The default judge's OpenAI-compatible base URL."`

	LogLevel  slog.Level       `default:"info" help:"debug, info, warn or error."`
	LogFormat string           `default:"text" enum:"text,json" help:"text or json."`
	Version   kong.VersionFlag `env:"-" help:"Print the version."`
}

// AfterApply lets the --data-dir flag beat a database URL in the environment, and checks any command's --project.
func (g *globals) AfterApply(parsed *kong.Context) error {
	typed := func(name string) bool {
		return slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == name })
	}
	if typed("data-dir") && given(g.DataDir) != nil && !typed("database-url") {
		g.DatabaseURL = nil
	}
	for _, flag := range parsed.Flags() {
		// Without a default, no name means every project.
		if name := flag.Target.String(); flag.Name == "project" && (name != "" || flag.HasDefault) {
			if err := config.ValidateProject(name); err != nil {
				return fmt.Errorf("--project: %w", err)
			}
		}
	}
	return nil
}

// load returns the configuration: flags over the environment over the file.
func (g *globals) load() (*config.Config, error) {
	c, err := config.Load(g.Config)
	if err != nil {
		return nil, err
	}
	// Naming a directory means using it, whatever the file says.
	if given(g.DataDir) != nil {
		c.DatabaseURL = ""
	}
	config.Override(c, "database_url", &c.DatabaseURL, given(g.DatabaseURL))
	config.Override(c, "data_dir", &c.DataDir, given(g.DataDir))
	c.OverrideJudge(given(g.JudgeModel), given(g.JudgeURL))
	return c, nil
}

// given treats an empty value as none.
func given(flag *string) *string {
	if flag == nil || *flag == "" {
		return nil
	}
	return flag
}

func (g *globals) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: g.LogLevel}
	if g.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

// output is the flag of commands that print rows.
type output struct {
	Format string `default:"table" enum:"table,json,csv" help:"table, json (an object a line) or csv."`
}

func (o output) table(columns ...string) *table.Writer {
	return table.New(os.Stdout, o.Format, columns)
}
