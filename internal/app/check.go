package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
)

// Finding is the outcome of trying one thing that the server needs.
type Finding struct {
	Subject, Detail string
	Err             error
}

// Check validates c and, unless offline, tries the database and makes one
// small call to each judge. The error is that of an invalid config.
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
	db, err := Connect(ctx, c, logger)
	if err == nil {
		pool := inner.Of(db.Store)
		err = cmp.Or(pool.CheckSessions(ctx), pool.Writable(ctx), db.Close())
	}
	database.Err = err
	findings = append(findings, database)

	for _, name := range slices.Sorted(maps.Keys(suite.Judges)) {
		client := suite.Judges[name]
		finding := Finding{Subject: "judge " + name, Detail: client.Model()}
		if err := client.Check(ctx); err != nil {
			finding.Err = fmt.Errorf("judge %s: %w", name, err)
		}
		findings = append(findings, finding)
	}
	return findings, nil
}
