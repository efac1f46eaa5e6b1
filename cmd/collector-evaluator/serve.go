package main

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/app"
	"github.com/collector-evaluator/collector-evaluator/internal/config"
)

func init() {
	command("serve", "Receive spans, score conversations, and serve the results.", &serveCommand{})
}

type serveCommand struct {
	serverFlags
	Roles     *[]string `placeholder:"ROLE" help:"What this replica does: receive, work, web. All by default."`
	Profiling bool      `hidden:"" help:"Serve /debug/pprof/ on the web port."`
}

// serverFlags are shared by the commands that run a server.
type serverFlags struct {
	GRPC   *string        `placeholder:"ADDR" help:"OTLP/gRPC address (127.0.0.1:4317)."`
	HTTP   *string        `placeholder:"ADDR" help:"OTLP/HTTP address (127.0.0.1:4318)."`
	Web    *string        `placeholder:"ADDR" help:"Address of the pages, API and health checks (127.0.0.1:4380)."`
	Settle *time.Duration `placeholder:"TIME" help:"How long a turn's spans must be quiet before it is scored (5s)."`
	Idle   *time.Duration `placeholder:"TIME" help:"The silence that closes a conversation (15m)."`
	Gap    *time.Duration `placeholder:"TIME" help:"The pause between turns that begins a new batch (2h)."`

	AllowedHosts   *[]string `placeholder:"NAME" help:"Host names of the web port, besides localhost and IP addresses."`
	AllowedOrigins *[]string `placeholder:"ORIGIN" help:"Sites whose pages may send OTLP/HTTP, such as https://shop.example.com."`
	Insecure       *bool     `help:"Listen beyond loopback without tokens."`
}

func (f *serverFlags) apply(c *config.Config) {
	config.Override(c, "grpc", &c.GRPC, given(f.GRPC))
	config.Override(c, "http", &c.HTTP, given(f.HTTP))
	config.Override(c, "web", &c.Web, given(f.Web))
	config.Override(c, "settle", &c.Settle, f.Settle)
	config.Override(c, "idle", &c.Idle, f.Idle)
	config.Override(c, "gap", &c.Gap, f.Gap)
	config.Override(c, "allowed_hosts", &c.AllowedHosts, f.AllowedHosts)
	config.Override(c, "allowed_origins", &c.AllowedOrigins, f.AllowedOrigins)
	config.Override(c, "insecure", &c.Insecure, f.Insecure)
}

func (cmd *serveCommand) Run(ctx context.Context, g *globals) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	cmd.apply(c)
	config.Override(c, "roles", &c.Roles, cmd.Roles)
	c.Profiling = cmd.Profiling
	tuneMemory()
	server, err := app.Start(ctx, c, g.logger())
	if err != nil {
		return err
	}
	if err := server.Wait(); err != nil {
		return err
	}
	server.Logger.Info("stopped")
	return nil
}
