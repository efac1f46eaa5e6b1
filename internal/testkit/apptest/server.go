package apptest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Options say how to run serve. It listens on free loopback ports, and spans settle in 50 ms.
type Options struct {
	// Config is the YAML configuration.
	Config string
	// DatabaseURL defaults to a new Database, unless DataDir is set.
	DatabaseURL, DataDir string
	// Args come last, so they override the defaults.
	Args []string
}

// Server is a running serve process.
type Server struct {
	// DB is its database. It is nil with Options.DataDir.
	*DB
	// GRPC, HTTP and Web are host:port. A restart changes them.
	GRPC, HTTP, Web string
	// Flags name its config and database, for other commands.
	Flags []string

	t       testing.TB
	args    []string
	process *os.Process
	exited  chan struct{}
	status  int
	log     *log
}

// Serve starts a server and waits until it is ready. It is killed when the test ends.
func Serve(t testing.TB, o Options) *Server {
	t.Helper()
	Binary(t)
	s := &Server{t: t, args: o.Args, Flags: []string{"--config", File(t, "config.yaml", o.Config)}}
	if o.DataDir != "" {
		s.Flags = append(s.Flags, "--data-dir", o.DataDir)
	} else {
		if o.DatabaseURL == "" {
			o.DatabaseURL = Database(t)
		}
		s.DB, s.Flags = Connect(t, o.DatabaseURL), append(s.Flags, "--database-url", o.DatabaseURL)
	}
	s.Start()
	return s
}

// Start starts the server again after Stop or Kill.
func (s *Server) Start() {
	s.t.Helper()
	const free = "127.0.0.1:0"
	cmd := Command(s.t, slices.Concat(
		[]string{"serve", "--log-format=json", "--grpc", free, "--http", free, "--web", free, "--settle=50ms"}, s.Flags, s.args)...)
	output, exited := &log{}, make(chan struct{})
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.process, s.exited, s.log = cmd.Process, exited, output
	go func() {
		_ = cmd.Wait()
		s.status = cmd.ProcessState.ExitCode()
		close(exited)
	}()
	s.t.Cleanup(func() {
		<-exited
		if strings.Contains(output.String(), "WARNING: DATA RACE") || s.t.Failed() {
			s.t.Errorf("the server's log:\n%s", output)
		}
	})
	Eventually(s.t, s.findAddresses)
}

func (s *Server) findAddresses() error {
	for line := range strings.Lines(s.Log()) {
		var entry struct{ Msg, GRPC, HTTP, Web string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == "ready" {
			s.GRPC, s.HTTP, s.Web = entry.GRPC, entry.HTTP, entry.Web
			return nil
		}
	}
	select {
	case <-s.exited:
		s.t.Fatalf("serve exited with status %d", s.status)
	default:
	}
	return fmt.Errorf("serve is not ready")
}

// Configure replaces the config, for later commands and the next Start.
func (s *Server) Configure(config string) { s.Flags[1] = File(s.t, "config.yaml", config) }

// Log returns what the present process has logged.
func (s *Server) Log() string { return s.log.String() }

// Stop shuts the server down, and fails the test unless it exits cleanly.
func (s *Server) Stop() {
	s.t.Helper()
	if s.signal(syscall.SIGTERM); s.status != 0 {
		s.t.Fatalf("serve exited with status %d", s.status)
	}
}

// Kill ends the server with no chance to clean up.
func (s *Server) Kill() { s.signal(syscall.SIGKILL) }

func (s *Server) signal(signal os.Signal) {
	_ = s.process.Signal(signal) // it may have exited already
	<-s.exited
}

// Run runs another command with the server's config and database.
func (s *Server) Run(args ...string) Output {
	s.t.Helper()
	return Run(s.t, slices.Concat(args, s.Flags)...)
}

// Send exports the spans in one request, and fails the test unless it is accepted.
func (s *Server) Send(spans ...Span) {
	s.t.Helper()
	if status, body := s.Export(Traces(spans...)); status != http.StatusOK {
		s.t.Fatalf("export: status %d: %q", status, body)
	}
}

// Export posts traces as protobuf. The status is 0 if there was no response.
func (s *Server) Export(traces ptrace.Traces) (status int, body string) {
	encoded, err := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
	if err != nil {
		return 0, err.Error()
	}
	return s.Post("/v1/traces", "application/x-protobuf", encoded)
}

// Post sends a request to the OTLP/HTTP port.
func (s *Server) Post(path, contentType string, body []byte) (status int, response string) {
	return read(http.Post("http://"+s.HTTP+path, contentType, bytes.NewReader(body)))
}

// Get sends a request to the web port.
func (s *Server) Get(path string) (status int, response string) {
	return read(http.Get("http://" + s.Web + path))
}

func read(response *http.Response, err error) (int, string) {
	if err != nil {
		return 0, err.Error()
	}
	body, err := io.ReadAll(response.Body)
	if err := cmp.Or(err, response.Body.Close()); err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(body)
}
