package receiver

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

// retryDelay is short because exporters give up after ten seconds by default.
const retryDelay = time.Second

// cause is a reason to refuse data, and how each transport says so.
type cause struct {
	name string
	http int
	grpc codes.Code
}

var (
	causeUnauthorized = cause{"unauthorized", http.StatusUnauthorized, codes.Unauthenticated}
	causeUnsupported  = cause{"unsupported", http.StatusUnsupportedMediaType, codes.Unimplemented}
	causeMalformed    = cause{"malformed", http.StatusBadRequest, codes.InvalidArgument}
	causeTooLarge     = cause{"too_large", http.StatusRequestEntityTooLarge, codes.ResourceExhausted}
	causeOverloaded   = cause{"overloaded", http.StatusServiceUnavailable, codes.Unavailable}
	causeTimeout      = cause{"timeout", http.StatusServiceUnavailable, codes.Unavailable}
	causeUnavailable  = cause{"unavailable", http.StatusServiceUnavailable, codes.Unavailable}
	causeWrongPath    = cause{"wrong_path", http.StatusNotFound, codes.NotFound}
	causeWrongPort    = cause{"wrong_port", http.StatusHTTPVersionNotSupported, codes.Unimplemented}

	// These two are not counted: the request was no export.
	causeNoRoute     = cause{http: http.StatusNotFound, grpc: codes.NotFound}
	causeWrongMethod = cause{http: http.StatusMethodNotAllowed, grpc: codes.Unimplemented}
)

// The causes for which single spans are dropped from a request that succeeds.
const (
	causeInvalidID     = "invalid_id"
	causeTraceTooLarge = "trace_too_large"
)

// refusal is why a whole request was not stored.
type refusal struct {
	cause
	message string
}

func refuse(c cause, format string, args ...any) *refusal {
	return &refusal{c, strings.ToValidUTF8(fmt.Sprintf(format, args...), "\uFFFD")}
}

func (r *refusal) retryable() bool { return r.grpc == codes.Unavailable }

func (r *refusal) status() *status.Status {
	s := status.New(r.grpc, r.message)
	if r.retryable() {
		if detailed, err := s.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(retryDelay)}); err == nil {
			return detailed
		}
	}
	return s
}
