package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/metrics"
)

func init() {
	command("metrics", "List the metrics, or describe the parameters of one.", &metricsCommand{})
}

type metricsCommand struct {
	output
	Type string `arg:"" optional:"" env:"-" help:"The metric to describe."`
}

func (cmd *metricsCommand) Run() error {
	entries := metrics.Catalogue()
	if cmd.Type == "" {
		return cmd.list(entries)
	}
	entries = slices.DeleteFunc(entries, func(e metrics.Entry) bool { return e.Type != cmd.Type })
	if len(entries) == 0 {
		return fmt.Errorf("there is no metric %q: run metrics alone for the list", cmd.Type)
	}
	rows := cmd.table("mode", "parameter", "kind", "default", "required", "summary")
	for _, e := range entries {
		for _, p := range e.Parameters {
			if err := rows.Row(e.Mode, p.Name, cmp.Or(strings.Join(p.Choices, "|"), p.Kind), p.Default, p.Required, p.Summary); err != nil {
				return err
			}
		}
	}
	return rows.Flush()
}

func (cmd *metricsCommand) list(entries []metrics.Entry) error {
	rows := cmd.table("type", "mode", "scope", "direction", "threshold", "summary", "parameters")
	for _, e := range entries {
		var parameters any = e.Parameters
		if cmd.Format != "json" {
			parameters = brief(e.Parameters)
		}
		if err := rows.Row(e.Type, e.Mode, e.Scope, e.Direction, e.Threshold, e.Summary, parameters); err != nil {
			return err
		}
	}
	return rows.Flush()
}

// brief writes parameters as name=default.
func brief(parameters []metrics.Parameter) string {
	words := make([]string, len(parameters))
	for i, p := range parameters {
		words[i] = p.Name
		if value, err := json.Marshal(p.Default); p.Default != nil && err == nil {
			words[i] += "=" + strings.Trim(string(value), `"`)
		}
	}
	return strings.Join(words, " ")
}
