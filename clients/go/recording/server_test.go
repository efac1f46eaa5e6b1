package recording_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/collector-evaluator/collector-evaluator/clients/go/recording"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// only returns the parts of got that want names.
func only(got, want any) any {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		kept := map[string]any{}
		for key := range want {
			kept[key] = only(object[key], want[key])
		}
		return kept
	case []any:
		list, _ := got.([]any)
		for i := range min(len(list), len(want)) {
			list[i] = only(list[i], want[i])
		}
	}
	return got
}

// coherence returns the results of one conversation metric.
func coherence(t *testing.T, rec *recording.Recording) []recording.Score {
	t.Helper()
	scores, err := rec.Results(t.Context(), apptest.Patience)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(scores, func(s recording.Score) bool { return s.Metric != "coherence" })
}

func TestServer(t *testing.T) {
	server := apptest.Serve(t, apptest.Options{})
	run := func(name string, test func(*testing.T, recording.Options)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			exporter := must(otlptracehttp.New(t.Context(), otlptracehttp.WithEndpointURL("http://"+server.HTTP+"/v1/traces")))
			provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter))
			t.Cleanup(func() { _ = provider.Shutdown(context.Background()) })
			test(t, recording.Options{TracerProvider: provider, URL: "http://" + server.Web})
		})
	}
	vectors := readVectors(t)

	for _, v := range slices.DeleteFunc(vectors.Cases, func(v vector) bool { return v.Stored == nil }) {
		run(v.Name, func(t *testing.T, o recording.Options) {
			expect(t, len(coherence(t, v.play(t, o))), 1)
			var answer struct{ Batches any }
			_, body := server.Get("/api/v1/conversations/" + v.Recording.ID)
			if err := json.Unmarshal([]byte(body), &answer); err != nil {
				t.Fatal(err)
			}
			expect(t, only(answer.Batches, []any{v.Stored}), []any{v.Stored})
		})
	}

	for _, id := range append(vectors.IDs, "broken \xff") {
		run(fmt.Sprintf("id %q", id), func(t *testing.T, o recording.Options) {
			rec := must(recording.New(id, o))
			say(t.Context(), rec, id)
			rec.End(t.Context(), recording.Ending{})
			expect(t, len(coherence(t, rec)), 1)
		})
	}

	run("concurrent recordings of one conversation", func(t *testing.T, o recording.Options) {
		recordings := []*recording.Recording{must(recording.New("shared", o)), must(recording.New("shared", o))}
		var turns sync.WaitGroup
		for i := range 7 {
			turns.Go(func() { say(t.Context(), recordings[i%2], fmt.Sprint("Message ", i)) })
		}
		turns.Wait()
		for i, rec := range recordings {
			rec.End(t.Context(), recording.Ending{})
			score := coherence(t, rec)[0]
			expect(t, []any{score.BatchID, score.Scope, score.Status, score.Score != nil, len(score.Links)},
				[]any{rec.BatchID(), "conversation", "ok", true, 4 - i})
		}
	})

	run("a request for each turn", func(t *testing.T, o recording.Options) {
		say(t.Context(), must(recording.Resume("requests", o)), "One")
		say(t.Context(), must(recording.Resume("requests", o)), "Two")
		last := must(recording.Resume("requests", o))
		apptest.Eventually(t, func() error {
			if scores, err := last.Results(t.Context(), 0); len(scores) != 2 || !errors.Is(err, recording.ErrIncomplete) {
				return fmt.Errorf("want the turns' scores and ErrIncomplete, got %d and %w", len(scores), err)
			}
			return nil
		})
		last.End(t.Context(), recording.Ending{})
		expect(t, len(coherence(t, last)[0].Links), 2)
	})

	run("more scores than a page holds", func(t *testing.T, o recording.Options) {
		rec := must(recording.New("long", o))
		for i := range 1001 {
			say(t.Context(), rec, fmt.Sprint("Message ", i))
		}
		rec.End(t.Context(), recording.Ending{})
		scores, batches := must(rec.Results(t.Context(), apptest.Patience)), map[string]bool{}
		for _, s := range scores {
			batches[s.BatchID] = true // where the limit on turns cuts depends on arrival
		}
		expect(t, len(scores), 1001+4*len(batches))
	})

	run("nothing arrives", func(t *testing.T, o recording.Options) {
		_, err := must(recording.Resume("silent", o)).Results(t.Context(), 0)
		expectError(t, err, "no turn has reached the server")
	})

	run("the OTLP port by mistake", func(t *testing.T, o recording.Options) {
		o.URL = "http://" + server.HTTP
		_, err := must(recording.Resume("c", o)).Results(t.Context(), apptest.Patience)
		expectError(t, err, "web port")
	})
}
