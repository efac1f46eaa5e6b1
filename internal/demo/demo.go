// Package demo sends a week of sample support chats through the OpenTelemetry
// SDK, as an instrumented application would.
package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/processors/baggagecopy"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// App is the service.name of the sample chats.
const App = "sample-support-bot"

const (
	conversationKey = "conversation_id"
	tracesPath      = "/v1/traces"

	// Only ForceFlush returns an export's error, so the SDK's batches are made
	// too large and too patient to leave by themselves.
	chatsPerRequest = 40
	spansPerRequest = 4096
)

// Send sends the chats to an OTLP/HTTP endpoint, such as http://127.0.0.1:4318,
// and returns, by id, whether each was written to go well. Each has ended, and they
// are the same on every run, but for their times and span ids.
func Send(ctx context.Context, otlpHTTPURL string) (wentWell map[string]bool, err error) {
	wentWell = map[string]bool{}
	now, random := time.Now(), rand.New(rand.NewPCG(1, 2))
	for i, r := range releases {
		chats := r.schedule(random, now)
		if i == len(releases)-1 {
			for n, s := range showcase() {
				chats = append(chats, newChat(s, random, now.Add(time.Duration(5*n-45)*time.Minute)))
			}
		}
		if err := r.send(ctx, otlpHTTPURL, chats, random); err != nil {
			return nil, fmt.Errorf("send the sample chats: %w", err)
		}
		for _, c := range chats {
			wentWell[c.ID] = !c.poor
		}
	}
	return wentWell, nil
}

func (r release) send(ctx context.Context, endpoint string, chats []chat, random *rand.Rand) (err error) {
	provider, err := newProvider(ctx, endpoint, r.version)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, provider.Shutdown(ctx)) }()
	for request := range slices.Chunk(chats, chatsPerRequest) {
		for _, c := range request {
			player := recorder{chat: c, tracer: provider.Tracer(App), random: random, slowness: r.slowness}
			if err := player.record(ctx); err != nil {
				return err
			}
		}
		if err := provider.ForceFlush(ctx); err != nil {
			return err
		}
	}
	return nil
}

// newProvider overrides the OTEL_* variables that could redirect, sample or cut
// the chats: whoever has them set meant them for another application.
func newProvider(ctx context.Context, endpoint, version string) (*sdktrace.TracerProvider, error) {
	endpoint = strings.TrimSuffix(strings.TrimSuffix(endpoint, "/"), tracesPath) + tracesPath
	if u, err := url.Parse(endpoint); err != nil || u.Host == "" {
		return nil, fmt.Errorf("%q is not an HTTP URL", endpoint)
	}
	exporter, err := otlptracehttp.New(ctx,
		otlptracehttp.WithEndpointURL(endpoint),
		otlptracehttp.WithHeaders(map[string]string{}),
		otlptracehttp.WithHTTPClient(&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}))
	if err != nil {
		return nil, err
	}
	limits := sdktrace.NewSpanLimits()
	limits.AttributeCountLimit, limits.AttributeValueLengthLimit = -1, -1
	return sdktrace.NewTracerProvider(
		sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", App), attribute.String("service.version", version),
			attribute.String("deployment.environment.name", "production"))),
		sdktrace.WithSampler(sdktrace.AlwaysSample()),
		sdktrace.WithRawSpanLimits(limits),
		sdktrace.WithSpanProcessor(baggagecopy.NewSpanProcessor(func(m baggage.Member) bool { return m.Key() == conversationKey })),
		sdktrace.WithBatcher(exporter,
			sdktrace.WithMaxQueueSize(spansPerRequest), sdktrace.WithMaxExportBatchSize(spansPerRequest),
			sdktrace.WithBatchTimeout(time.Hour), sdktrace.WithExportTimeout(time.Minute)),
	), nil
}
