package export

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/retryafter"
)

const (
	timeout          = 30 * time.Second
	maxResponseBytes = 1 << 20
)

// Failure is a request that the backend did not take. It never holds the
// backend's own words, which may echo the headers.
type Failure struct {
	Cause string
	// Invalid blames the spans, so that sending them again cannot help.
	Invalid bool
	// TooLarge says that fewer spans may pass.
	TooLarge   bool
	RetryAfter time.Duration
}

// Sender makes one attempt to deliver spans. On success it says how many of
// them the backend nonetheless rejected. It is safe for concurrent use.
//
// The SDK's exporters would not do: they read OTEL_* variables that are meant
// for other programs, and their errors quote responses and do not say whether
// to try again.
type Sender func(context.Context, ptrace.Traces) (rejected int64, failure *Failure)

// NewSender returns the sender for a valid config. It connects on first use.
func NewSender(c Config) Sender {
	address, _ := url.Parse(c.Endpoint) // Validate has parsed it.
	if c.Protocol == protocolGRPC {
		return grpcSender(address, c.headers())
	}
	return httpSender(address, c.headers())
}

func httpSender(address *url.URL, headers map[string]string) Sender {
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/v1/traces") + "/v1/traces"
	client := &http.Client{
		Timeout: timeout,
		// A redirect would carry the headers to any host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return func(ctx context.Context, traces ptrace.Traces) (int64, *Failure) {
		body, err := compressed(traces)
		if err != nil {
			return 0, &Failure{Cause: err.Error(), Invalid: true}
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), body)
		if err != nil {
			return 0, unanswered(err)
		}
		for name, value := range headers {
			request.Header.Set(name, value)
		}
		request.Header.Set("Content-Type", "application/x-protobuf")
		request.Header.Set("Content-Encoding", "gzip")
		response, err := client.Do(request)
		if err != nil {
			return 0, unanswered(err)
		}
		defer response.Body.Close()
		return readResponse(response)
	}
}

func compressed(traces ptrace.Traces) (*bytes.Buffer, error) {
	encoded, err := ptraceotlp.NewExportRequestFromTraces(traces).MarshalProto()
	var body bytes.Buffer
	writer := gzip.NewWriter(&body)
	_, _ = writer.Write(encoded) // a buffer takes everything
	return &body, errors.Join(err, writer.Close())
}

func readResponse(response *http.Response) (int64, *Failure) {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes)) // the status decides
	code := response.StatusCode
	isPage := strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") && len(body) > 0
	switch {
	case code/100 != 2:
		return 0, &Failure{
			Cause: fmt.Sprintf("HTTP %d %s", code, http.StatusText(code)),
			// A page comes from a proxy, as when plain HTTP meets its TLS port.
			Invalid:    code == http.StatusBadRequest && !isPage,
			TooLarge:   code == http.StatusRequestEntityTooLarge,
			RetryAfter: retryafter.Parse(response.Header, time.Now()),
		}
	case isPage:
		return 0, &Failure{Cause: "the answer is a web page, so check export.endpoint"}
	}
	answer := ptraceotlp.NewExportResponse()
	if answer.UnmarshalProto(body) != nil {
		return 0, nil // some backends answer in JSON of their own
	}
	return answer.PartialSuccess().RejectedSpans(), nil
}

// unanswered keeps only causes that cannot quote the URL or a response.
func unanswered(err error) *Failure {
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return &Failure{Cause: cause.Error()}
	}
	if cause, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Failure{Cause: cause.Error()}
	}
	if cause, ok := errors.AsType[*url.Error](err); ok && cause.Timeout() {
		return &Failure{Cause: "no answer within " + timeout.String()}
	}
	return &Failure{Cause: "no HTTP answer, so check export.endpoint and export.protocol"}
}

func grpcSender(address *url.URL, headers map[string]string) Sender {
	security, port := insecure.NewCredentials(), "80"
	if address.Scheme == "https" {
		security, port = credentials.NewTLS(nil), "443"
	}
	reconnect := backoff.DefaultConfig
	reconnect.MaxDelay = 10 * time.Second
	// The connection lasts as long as the process.
	conn, err := grpc.NewClient("dns:///"+net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), port)),
		grpc.WithTransportCredentials(security),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: timeout}))
	return func(ctx context.Context, traces ptrace.Traces) (int64, *Failure) {
		if err != nil {
			return 0, &Failure{Cause: err.Error()}
		}
		ctx, cancel := context.WithTimeout(metadata.NewOutgoingContext(ctx, metadata.New(headers)), timeout)
		defer cancel()
		answer, err := ptraceotlp.NewGRPCClient(conn).Export(ctx, ptraceotlp.NewExportRequestFromTraces(traces))
		if err != nil {
			return 0, grpcFailure(status.Convert(err))
		}
		return answer.PartialSuccess().RejectedSpans(), nil
	}
}

func grpcFailure(s *status.Status) *Failure {
	failure := &Failure{
		Cause:    "gRPC " + s.Code().String(),
		Invalid:  s.Code() == codes.InvalidArgument,
		TooLarge: s.Code() == codes.ResourceExhausted,
	}
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			failure.TooLarge, failure.RetryAfter = false, min(info.GetRetryDelay().AsDuration(), retryafter.Max)
		}
	}
	return failure
}
