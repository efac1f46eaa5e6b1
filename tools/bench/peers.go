package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// peerConversations is fewer than our own run's, since the peers take minutes over them.
const peerConversations = 400

// peer is another OTLP server that stores spans in Postgres, in a table named spans.
type peer struct {
	name, program, healthPath string
	header                    http.Header
	// command returns what starts it on loopback, with its telemetry off.
	command func(dir, socketDir, port string) (env, args []string, err error)
}

// phoenix also opens a gRPC port on every interface, which it has no setting to prevent.
func phoenix(program string) peer {
	return peer{name: "phoenix", program: program, healthPath: "/healthz",
		command: func(dir, socketDir, port string) ([]string, []string, error) {
			grpcPort, err := freePort()
			return []string{
				"PHOENIX_SQL_DATABASE_URL=postgresql://postgres@/postgres?host=" + socketDir,
				"PHOENIX_HOST=127.0.0.1", "PHOENIX_PORT=" + port, "PHOENIX_GRPC_PORT=" + grpcPort, "PHOENIX_WORKING_DIR=" + dir,
				"PHOENIX_TELEMETRY_ENABLED=false", "PHOENIX_ALLOW_EXTERNAL_RESOURCES=false", "PHOENIX_DISABLE_AGENT_ASSISTANT=true",
			}, []string{"serve"}, err
		}}
}

func mlflow(program string) peer {
	return peer{name: "mlflow", program: program, healthPath: "/health", header: http.Header{"X-Mlflow-Experiment-Id": {"0"}},
		command: func(_, socketDir, port string) ([]string, []string, error) {
			return []string{"MLFLOW_DISABLE_TELEMETRY=true", "DO_NOT_TRACK=true", "MLFLOW_MODEL_CATALOG_URI="},
				[]string{"server", "--host", "127.0.0.1", "--port", port,
					"--backend-store-uri", "postgresql+psycopg2://postgres@/postgres?host=" + socketDir}, nil
		}}
}

func (p peer) start(ctx context.Context, r *rig) error {
	port, err := freePort()
	if err != nil {
		return err
	}
	env, args, err := p.command(r.db.dir, r.db.Config().Host, port)
	if err != nil {
		return err
	}
	if r.process, err = launch(r.db.dir, env, p.program, args...); err != nil {
		return err
	}
	base := "http://127.0.0.1:" + port
	r.url, r.header = base+"/v1/traces", p.header
	return r.await(ctx, time.Second, func() (bool, error) {
		response, err := client.Get(base + p.healthPath)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK, nil
	})
}

// awaitIdle waits for a second in which the peer does next to nothing, so that its start-up is not timed.
func (r *rig) awaitIdle(ctx context.Context) error {
	before := -1.0
	return r.await(ctx, time.Second, func() (bool, error) {
		now, err := familyCPU(r.pid, 0)
		idle := now-before < 0.1
		before = now
		return idle, err
	})
}

// compare times a peer until every span can be queried. It groups and scores nothing.
func (b *bench) compare(ctx context.Context, p peer) error {
	if p.program == "" {
		return fmt.Errorf("name its command with --%s, or run make bench-peers", p.name)
	}
	ours, err := b.runStandard(ctx)
	if err != nil {
		return err
	}
	r, err := b.newRig(ctx, p.name, nil, func(r *rig) error { return p.start(ctx, r) })
	if err != nil {
		return err
	}
	defer r.close()
	_, emptyBytes, err := r.db.tables(ctx)
	if err := errors.Join(err, r.awaitIdle(ctx)); err != nil {
		return err
	}
	spec := b.workload(peerConversations)
	requests := slices.Collect(spec.Requests(spansPerRequest))
	peakMemory := watchMemory(ctx, r.pid)
	c, err := r.measure(ctx, p.name, func() error {
		if err := r.sendAll(ctx, slices.Values(requests), inFlight); err != nil {
			return err
		}
		return r.await(ctx, 100*time.Millisecond, func() (bool, error) {
			stored, err := r.db.count(ctx, "spans")
			return stored == spec.SpanCount(), err
		})
	})
	memory := peakMemory()
	if err != nil {
		return err
	}
	_, diskBytes, err := r.db.tables(ctx)
	spans, ourSpans := spec.SpanCount(), ours.SpanCount()
	c.note(fmt.Sprintf("%d spans stored", spans), spec.TurnCount())
	note("Ingest alone", "%.0f spans/s; we store, group and score %.1f times as many", c.rate(spans), ours.rate(ourSpans)/c.rate(spans))
	note("Peak memory of all its processes", "%.0f MB; ours %.0f MB", float64(memory)/megabyte, float64(ours.memory)/megabyte)
	note("Disk a span, less its empty tables", "%.0f bytes; ours %.0f, with turns and scores",
		(diskBytes-emptyBytes)/float64(spans), ours.diskBytes/float64(ourSpans))
	return err
}

// watchMemory samples a family of processes each second, until the returned function is asked for the peak.
func watchMemory(ctx context.Context, pid int) func() uint64 {
	ctx, stop := context.WithCancel(ctx)
	peak := make(chan uint64)
	go func() {
		var most uint64
		for watching := true; watching; {
			watching = sleep(ctx, time.Second) == nil
			now, _ := familyMemory(pid) // the scenario reports an exit
			most = max(most, now)
		}
		peak <- most
	}()
	return func() uint64 { stop(); return <-peak }
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
