package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/app"
	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/postgres"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
)

func init() {
	command("demo", "Score sample chats on a throwaway database, and keep serving.", &demoCommand{})
}

type demoCommand struct {
	output
	serverFlags
	Exit bool `help:"Stop after printing the scores."`
}

func (cmd *demoCommand) Run(ctx context.Context, g *globals) (err error) {
	c, err := g.load()
	if err != nil {
		return err
	}
	c.Settle, c.Roles = 200*time.Millisecond, config.Default().Roles
	// The samples are sent without a token, so a config that has some must not guard them.
	c.Tokens, c.TLS = nil, access.TLS{}
	if cmd.Exit {
		const anyFreePort = "127.0.0.1:0"
		c.GRPC, c.HTTP, c.Web = anyFreePort, anyFreePort, anyFreePort
	}
	cmd.apply(c)
	if err := c.Validate(); err != nil {
		return err
	}
	app.AddDemoLabel(c)

	db, err := postgres.OpenTemporary(ctx, g.logger())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	c.DatabaseURL = db.URL()
	if g.LogLevel == slog.LevelInfo {
		g.LogLevel = slog.LevelWarn
	}
	server, err := app.Start(ctx, c, g.logger())
	if err != nil {
		return err
	}
	if err := cmd.show(ctx, server); err != nil || cmd.Exit {
		return errors.Join(err, server.Stop())
	}
	fmt.Fprintf(os.Stderr, "\nPages:     http://%s\nYour app:  OTEL_EXPORTER_OTLP_ENDPOINT=http://%s\nSQL:       --database-url '%s'\nCtrl-C stops the demo and deletes its data.\n",
		server.Addresses.Web, server.Addresses.HTTP, db.URL())
	return server.Wait()
}

func (cmd *demoCommand) show(ctx context.Context, server *app.Server) error {
	fmt.Fprintln(os.Stderr, "Sending a week of sample support chats through the OpenTelemetry SDK...")
	count, digests, err := server.Demonstrate(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Scored %d conversations. Here are a few; a turn metric shows its mean.\n\n", count)
	rows := cmd.table("conversation_id", "metric", "score", "passed", "reason")
	for _, d := range digests {
		if err := rows.Row(d.ConversationID, d.Metric, d.Score, d.Passed, d.Reason); err != nil {
			return err
		}
	}
	return rows.Flush()
}
