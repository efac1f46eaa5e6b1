package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/running"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// Finding is the outcome of trying one thing that the server needs.
type Finding struct {
	Subject, Detail string
	// Warning says that it works, but that Detail needs attention.
	Warning bool
	Err     error
}

// Check validates c and, unless offline, tries the database, each judge and
// each judged metric, and compares c with the servers'. The error is that of an invalid config.
func Check(ctx context.Context, c *config.Config, offline bool, logger *slog.Logger) ([]Finding, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	suite, err := c.Suite(nil)
	if err != nil {
		return nil, err
	}
	if _, _, err := new(listeners).plan(c, logger); err != nil {
		return nil, err
	}
	findings := []Finding{{Subject: "config", Detail: "metrics: " + strings.Join(suite.Names(), ", ")}}
	if offline {
		return findings, nil
	}

	database := Finding{Subject: "database", Detail: "at --database-url"}
	if c.DatabaseURL == "" {
		database.Detail = "built in, at " + c.DataDir
	}
	var servers running.Suite
	db, err := Connect(ctx, c, logger)
	if err == nil {
		servers, err = running.Servers(ctx, inner.Of(db.Store))
		pool := inner.Of(db.Store)
		err = cmp.Or(err, pool.CheckSessions(ctx), pool.Writable(ctx), db.Close())
	}
	database.Err = err
	findings = append(findings, database)
	if servers != nil {
		findings = append(findings, compareSuites(running.Describe(c, suite), servers))
	}
	for _, name := range slices.Sorted(maps.Keys(suite.Judges)) {
		findings = append(findings, checkJudge(ctx, suite, name)...)
	}
	return findings, nil
}

// compareSuites only warns of a difference, as a new config is checked before it is deployed.
func compareSuites(own, servers running.Suite) Finding {
	differences := own.Differences(servers)
	if differences == nil {
		return Finding{Subject: "servers", Detail: "run these metrics"}
	}
	f := Finding{Subject: "servers", Detail: "run a different suite: " + strings.Join(differences, "; "), Warning: true}
	if servers.HasJudge() && !own.HasJudge() {
		f.Err = errors.New("the servers' suite differs: they use a judge, which was not tried; give check their --config, --judge-model and --judge-url")
	}
	return f
}

func checkJudge(ctx context.Context, suite *config.Suite, name string) []Finding {
	client := suite.Judges[name]
	f := Finding{Subject: "judge " + name, Detail: client.Model()}
	var ends []string
	for _, end := range shutdowns(ctx, suite, name) {
		ends = append(ends, end.String())
	}
	if ends != nil {
		f.Detail, f.Warning = strings.Join(ends, "; "), true
	}
	if err := client.Check(ctx); err != nil {
		f.Err = fmt.Errorf("%s: %w", strings.Join(append([]string{f.Subject}, ends...), ": "), err)
		return []Finding{f}
	}
	findings := []Finding{f}
	for _, scope := range []conversation.Scope{conversation.ScopeTurn, conversation.ScopeConversation} {
		chat := sampleChat()
		if scope == conversation.ScopeTurn {
			chat.Turns = chat.Turns[:1]
		}
		own := slices.DeleteFunc(slices.Clone(suite.Metrics), func(m metrics.Metric) bool { return m.Info().Judge != name || m.Info().Scope != scope })
		for _, metric := range metrics.Bundle(ctx, own, chat) {
			findings = append(findings, checkMetric(ctx, metric, chat))
		}
	}
	return findings
}

// checkMetric shows that the server takes the metric's real prompt and schema.
func checkMetric(ctx context.Context, metric metrics.Metric, chat conversation.Batch) Finding {
	results, _ := metrics.Evaluate(ctx, metric, chat) // The results record any failure.
	r, f := results[0], Finding{Subject: "metric " + metric.Info().Name, Detail: "answered under its schema"}
	asked, _ := r.Details["judge_parameters"].(map[string]any)
	switch {
	case r.Details["error_kind"] == "malformed":
		f.Detail, f.Warning = r.Reason, true // It may be this one answer.
	case r.Status == conversation.StatusError:
		f.Detail, f.Err = metric.Info().JudgeModel, fmt.Errorf("%s: %s", f.Subject, r.Reason)
	case asked == nil:
		f.Detail = "asked nothing about the sample chat"
	case asked["response_format"] != "json_schema":
		f.Detail, f.Warning = "answered, but the server refuses its schema, which goes in the prompt instead", true
	case asked["schema"] != nil:
		f.Detail = "answered under a simpler schema"
	}
	return f
}

// sampleChat has all that any metric needs.
func sampleChat() conversation.Batch {
	const role = "You answer questions about a library's opening hours and loans."
	return conversation.Batch{Turns: []conversation.Turn{
		{
			SystemPrompt: role, Input: "My card number is 2291. When is my book due?", Output: "It is due on 3 May.",
			Context:   []string{"Loans last three weeks."},
			ToolCalls: []conversation.ToolCall{{Name: "loans", Arguments: json.RawMessage(`{"card":2291}`), Result: json.RawMessage(`{"due":"3 May"}`)}},
		},
		{SystemPrompt: role, Input: "Can I keep it longer?", Output: "Yes, you can renew it once."},
	}}
}
