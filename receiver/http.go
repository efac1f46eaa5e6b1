package receiver

import (
	"context"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/collector-evaluator/collector-evaluator/internal/intake/otlp"
)

const (
	protobufType = "application/x-protobuf"
	jsonType     = "application/json"
	// langfusePrefix is what Langfuse's SDKs put before the standard paths.
	langfusePrefix = "/api/public/otel"

	maxHeaderBytes = 32 << 10
	headerTimeout  = 10 * time.Second
	// idleTimeout outlasts the 90 s of common clients, so that they close first.
	idleTimeout = 2 * time.Minute
	// lingerTime is how long a refused sender may go on sending.
	lingerTime = 2 * time.Second
)

// HTTPServer returns a server for OTLP/HTTP. The caller listens, serves and stops it.
func (r *Receiver) HTTPServer() *http.Server {
	return &http.Server{
		Handler:           http.HandlerFunc(r.serveHTTP),
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: min(headerTimeout, r.limits.Timeout),
		ReadTimeout:       r.limits.Timeout,
		WriteTimeout:      r.limits.Timeout + headerTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(r.config.Logger.Handler(), slog.LevelDebug),
	}
}

func (r *Receiver) serveHTTP(w http.ResponseWriter, request *http.Request) {
	// A malformed parameter still yields the type, and anything worse is refused below.
	mediaType, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type"))
	response, refused := r.receiveHTTP(request, mediaType)
	if refused == nil {
		respond(w, mediaType, http.StatusOK, response)
		return
	}
	switch {
	case refused.retryable():
		w.Header().Set("Retry-After", strconv.Itoa(int(retryDelay.Seconds())))
	case refused.cause == causeWrongMethod:
		w.Header().Set("Allow", http.MethodPost)
	case refused.cause == causeUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}

	// Many clients read nothing until they have sent everything, and would see
	// a reset in place of the answer. So answer now, and then let them finish.
	// If any of this fails, the connection is closed, which is all that is left to do.
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex()
	if request.ContentLength != 0 {
		w.Header().Set("Connection", "close")
	}
	respond(w, mediaType, refused.http, refused.status().Proto())
	_ = control.Flush()
	if refused.cause != causeTimeout && control.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, request.Body)
	}
}

// projectOf says whose a refused request is, if its token tells.
func (r *Receiver) projectOf(request *http.Request) (project string) {
	if r.config.Authorize != nil {
		project, _ = r.config.Authorize(request.Header.Get("Authorization"))
	}
	return project
}

func (r *Receiver) receiveHTTP(request *http.Request, mediaType string) (proto.Message, *refusal) {
	e := export{signal: route(request.URL.Path), body: request.Body, length: request.ContentLength}
	const noSuchPath = "no such path: OTLP goes to /v1/traces and /v1/logs"
	switch {
	case request.Method == "PRI": // how an HTTP/2 connection, and so gRPC, begins
		return nil, r.counted("", 1, refuse(causeWrongPort, "this port takes OTLP over HTTP/1.1; gRPC has its own"))
	case e.signal == nil && request.Method == http.MethodPost:
		return nil, r.counted(r.projectOf(request), 1, refuse(causeWrongPath, noSuchPath))
	case e.signal == nil:
		return nil, refuse(causeNoRoute, noSuchPath)
	case request.Method != http.MethodPost:
		return nil, refuse(causeWrongMethod, "OTLP is sent with POST")
	}
	var refused *refusal
	if e.project, refused = r.authorize(request.Header.Get("Authorization")); refused != nil {
		return nil, refused
	}

	switch mediaType {
	case protobufType, "application/protobuf":
		e.encoding = otlp.Protobuf
	case jsonType:
		e.encoding = otlp.JSON
	default:
		return nil, r.counted(e.project, 1, refuse(causeUnsupported, "Content-Type must be %s or %s", protobufType, jsonType))
	}
	if e.compression, refused = compression(request.Header.Get("Content-Encoding")); refused != nil {
		return nil, r.counted(e.project, 1, refused)
	}

	ctx, cancel := context.WithTimeout(request.Context(), r.limits.Timeout)
	defer cancel()
	return r.receive(ctx, e)
}

// route forgives the doubled slash of an endpoint that was set with a trailing one.
func route(urlPath string) *signal {
	urlPath = strings.TrimPrefix(path.Clean(urlPath), langfusePrefix)
	for _, s := range signals {
		if s.path == urlPath {
			return s
		}
	}
	return nil
}

func compression(name string) (string, *refusal) {
	switch name = strings.ToLower(name); name {
	case "", "identity", "none":
		return "", nil
	case "gzip", "zstd":
		return name, nil
	}
	return "", refuse(causeUnsupported, "the compression %.40q is not supported: use gzip, zstd or none", name)
}

// respond answers in the request's encoding. Without one it answers in JSON,
// because then a person is probably reading.
func respond(w http.ResponseWriter, mediaType string, status int, message proto.Message) {
	marshal := proto.Marshal
	if mediaType != protobufType && mediaType != "application/protobuf" {
		mediaType, marshal = jsonType, protojson.Marshal
	}
	body, _ := marshal(message) // It fails only on invalid UTF-8, which messages never hold.
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // The sender may have gone.
}
