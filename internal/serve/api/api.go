// Package api serves /api/v1, which openapi.yaml describes.
package api

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/intake/ingest"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/topics"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/api/apidb"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

//go:embed openapi.yaml
var description []byte

// Settings wire the API. All are required.
type Settings struct {
	Store       *storage.Store
	Evaluator   *evaluator.Evaluator
	Suite       *config.Suite
	Writer      *ingest.Writer
	TopicEditor topics.Editor
	// TopicCount is the configured number of topics, or 0.
	TopicCount int
	Models     *learn.Library
	// MaxTurns limits a transcript that is posted to be scored.
	MaxTurns int
	// ContextTools name the tools whose results are context in such a transcript.
	ContextTools []string
	Alerts       []alerts.Rule
	// PublicURL begins the links of an alert.
	PublicURL string
	// Dimensions are the further keys of each route that filters by the built-in ones.
	Dimensions []string
	Logger     *slog.Logger
}

type server struct{ Settings }

type route struct {
	method, path string
	// query names the parameters. Any other is refused, since a misspelt filter would match everything.
	query  []string
	answer func(*server, *request) (any, error)
}

var routes = []route{
	{http.MethodGet, "/api/v1/conversations", []string{"app", "since", "until", "state", "metric", "passed", "limit", "cursor",
		"version", "environment", "model", "tool", "failed_tool", "language", "topic", "user"}, (*server).listConversations},
	{http.MethodGet, "/api/v1/conversations/{id}", []string{"conversation_id", "limit", "cursor"}, (*server).getConversation},
	{http.MethodDelete, "/api/v1/conversations/{id}", []string{"conversation_id"}, (*server).eraseConversation},
	{http.MethodGet, "/api/v1/conversations/{id}/scores", []string{"conversation_id", "batch_id", "wait", "limit", "cursor"}, (*server).getScores},
	{http.MethodPost, "/api/v1/conversations/{id}/close", []string{"conversation_id"}, (*server).closeConversation},
	{http.MethodGet, "/api/v1/transcripts", append(filter.Keys(), "limit"), (*server).exportTranscripts},
	{http.MethodGet, "/api/v1/alerts", []string{"status", "limit"}, (*server).listAlerts},
	{http.MethodPost, "/api/v1/alerts/test", []string{"rule"}, (*server).testAlert},
	{http.MethodGet, "/api/v1/compare", []string{"metric", "base", "candidate"}, (*server).compare},
	{http.MethodGet, "/api/v1/topics", topics.FilterKeys(), (*server).listTopics},
	{http.MethodPatch, "/api/v1/topics/{id}", nil, (*server).editTopic},
	{http.MethodPost, "/api/v1/score", nil, (*server).score},
	{http.MethodPost, "/api/v1/labels", nil, (*server).addLabel},
}

// New returns the handler of everything under /api/.
func New(settings Settings) http.Handler {
	s, mux := &server{settings}, http.NewServeMux()
	methods := map[string][]string{}
	for _, route := range routes {
		mux.HandleFunc(route.method+" "+route.path, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, route) })
		methods[route.path] = append(methods[route.path], route.method)
	}
	for path, allowed := range methods {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			refuse(http.StatusMethodNotAllowed, "use %s", strings.Join(allowed, " or ")).send(w)
		})
	}
	mux.HandleFunc("GET /api/v1/openapi.yaml", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = w.Write(description)
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(http.StatusNotFound, "no such route: see /api/v1/openapi.yaml, and write a slash in an id as %%2F, or give the id as /conversations/-?conversation_id=").send(w)
	})
	return mux
}

func (s *server) serve(w http.ResponseWriter, r *http.Request, route route) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	if slices.Contains(route.query, dimension.Environment) {
		route.query = slices.Concat(route.query, s.Dimensions)
	}
	answer, err := route.answer(s, newRequest(r, route.query))
	if lines, ok := answer.(download); ok {
		err = lines.send(w)
	} else if err == nil {
		send(w, http.StatusOK, answer)
	}
	if err == nil {
		return
	}
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		message := "the server is stopping; try again"
		if r.Context().Err() == nil {
			s.Logger.Warn("an API request failed", "route", r.Pattern, "error", err)
			message = "the database did not answer; try again"
		}
		w.Header().Set("Retry-After", "1")
		refused = refuse(http.StatusServiceUnavailable, "%s", message)
	}
	refused.send(w)
}

func send(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller may have gone
}

// refusal is an error that the caller is told of.
type refusal struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

var codes = map[int]string{
	http.StatusBadRequest:            "invalid_request",
	http.StatusForbidden:             "forbidden",
	http.StatusNotFound:              "not_found",
	http.StatusMethodNotAllowed:      "method_not_allowed",
	http.StatusRequestEntityTooLarge: "too_large",
	http.StatusServiceUnavailable:    "unavailable",
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, codes[status], fmt.Sprintf(format, args...)}
}

func (r *refusal) Error() string { return r.Message }

func (r *refusal) send(w http.ResponseWriter) { send(w, r.status, map[string]*refusal{"error": r}) }

// read runs fn on a consistent view of a project.
func (s *server) read(ctx context.Context, project string, fn func(apidb.Reader) error) error {
	return inner.Of(s.Store).Read(ctx, project, func(tx db.Reader) error { return fn(apidb.In(tx)) })
}
