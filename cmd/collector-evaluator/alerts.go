package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts"
)

func init() {
	command("alerts", "List the alerts that have fired, or send a test message.", &alertsCommand{})
}

type alertsCommand struct {
	List listAlertsCommand `cmd:"" default:"withargs" help:"List the alerts: those that are firing, then the latest."`
	Test testAlertsCommand `cmd:"" help:"Send a test message to a rule's addresses."`
}

type listAlertsCommand struct {
	output
	Status  string `enum:",firing,resolved" default:"" env:"-" help:"Only those that are firing, or resolved."`
	Limit   int    `default:"100" env:"-" help:"The most to list."`
	Project string `default:"default" env:"-" help:"The project they are in."`
}

func (cmd *listAlertsCommand) Run(ctx context.Context, g *globals) error {
	if cmd.Limit <= 0 {
		return errors.New("--limit must be more than 0")
	}
	c, err := g.load()
	if err != nil {
		return err
	}
	var all []alerts.Alert
	if err := g.read(ctx, c, cmd.Project, func(tx db.Reader) (err error) {
		all, err = alerts.List(ctx, tx, cmd.Status, cmd.Limit)
		return err
	}); err != nil {
		return err
	}
	rows := cmd.table("rule", "status", "kind", "about", "fired_at", "resolved_at", "segment", "text")
	for _, a := range all {
		m := a.Message("")
		if err := rows.Row(m.Rule, m.Status, string(m.Kind), cmp.Or(m.App, m.Judge), m.FiredAt, m.ResolvedAt, m.Segment, a.Trouble()); err != nil {
			return err
		}
	}
	return rows.Flush()
}

type testAlertsCommand struct {
	output
	Rule string `arg:"" optional:"" help:"The rule's name. By default, every rule."`
}

func (cmd *testAlertsCommand) Run(ctx context.Context, g *globals) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	if err := c.Validate(); err != nil {
		return err
	}
	tried, err := alerts.Test(ctx, c.Alerts, "", cmd.Rule, c.PagesURL(c.Web))
	if err != nil {
		return err
	}
	rows := cmd.table("rule", "to", "sent", "error")
	var failure error
	for _, t := range tried {
		if err := rows.Row(t.Rule, t.To, t.Sent, t.Error); err != nil {
			return err
		}
		if !t.Sent {
			failure = fmt.Errorf("the test of %s did not reach its %s address: %s", t.Rule, t.To, t.Error)
		}
	}
	return errors.Join(rows.Flush(), failure)
}
