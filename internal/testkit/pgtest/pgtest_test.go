package pgtest_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func TestEachDatabaseStartsEmpty(t *testing.T) {
	for range 4 {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			if _, err := connect(t, pgtest.URL(t)).Exec(t.Context(), "create table only_once ()"); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestTemplateIsFilledOnceAndCopied(t *testing.T) {
	fills := 0
	template := pgtest.Template{Fill: func(t testing.TB, url string) {
		fills++
		conn := connect(t, url)
		defer conn.Close(t.Context())
		if _, err := conn.Exec(t.Context(), "create table filled ()"); err != nil {
			t.Fatal(err)
		}
	}}
	for range 2 {
		t.Run("", func(t *testing.T) {
			if _, err := connect(t, template.URL(t)).Exec(t.Context(), "drop table filled"); err != nil || fills != 1 {
				t.Errorf("after %d fills: %v", fills, err)
			}
		})
	}
}

func TestProxyCut(t *testing.T) {
	proxy := pgtest.NewProxy(t, pgtest.URL(t))
	conn := connect(t, proxy.URL())
	proxy.Cut()
	if conn.Ping(t.Context()) == nil {
		t.Error("a connection survived the cut")
	}
	if _, err := pgx.Connect(t.Context(), proxy.URL()); err == nil {
		t.Error("connected during the cut")
	}
	proxy.Restore()
	connect(t, proxy.URL())
}

func TestProxyPause(t *testing.T) {
	proxy := pgtest.NewProxy(t, pgtest.URL(t))
	patient := connect(t, proxy.URL())
	proxy.Pause()
	answered := make(chan error, 1)
	go func() { answered <- patient.Ping(t.Context()) }()

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := pgx.Connect(ctx, proxy.URL()); err == nil || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		t.Errorf("connecting during the pause gave %v, want a timeout", err)
	}
	if len(answered) > 0 {
		t.Error("a query was answered during the pause")
	}
	proxy.Restore()
	if err := <-answered; err != nil {
		t.Errorf("the held query failed: %v", err)
	}
}
