// Package judgetest is the fake judge of all tests: a chat completions server
// on loopback whose answers the test decides.
package judgetest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Call is a request that the server received.
type Call struct {
	// N counts calls from 1.
	N                     int
	Model, System, Prompt string
	// Schema is the answer's schema, from response_format or else from the prompt.
	Schema   json.RawMessage
	LogProbs bool
	// Body holds every field of the request.
	Body   map[string]any
	Header http.Header
	URL    *url.URL
	// Context ends when the caller hangs up.
	Context context.Context
}

// Answer is what the server sends back.
type Answer struct {
	// Content is the assistant's text. It defaults to the text of Tokens.
	Content string
	// Tokens are sent as log-probabilities, if the call asked for them.
	Tokens []Token
	// FinishReason defaults to "stop".
	FinishReason string
	// InputTokens and OutputTokens default to a token for four bytes.
	InputTokens, OutputTokens, CachedTokens int

	// Status defaults to 200.
	Status int
	Header http.Header
	// Body, if set, is the whole response.
	Body string
	// Hang sends nothing until the caller gives up.
	Hang bool
}

// Token is a piece of an answer.
type Token struct {
	Text string
	// Top maps the likeliest tokens to their probabilities. Without it, Text is certain.
	Top map[string]float64
}

// JSON answers with v, marshalled.
func JSON(v any) Answer { return Answer{Content: marshal(v)} }

// Error answers with an error in OpenAI's form.
func Error(status int, code, message string) Answer {
	return Answer{Status: status, Body: marshal(object{"error": object{"code": code, "message": message}})}
}

// Server is a running fake judge.
type Server struct {
	// URL is the judge's base URL.
	URL string

	mu        sync.Mutex
	calls     []Call
	shutdowns []object
}

// Start serves until the test ends. Answer may be called concurrently.
func Start(t testing.TB, answer func(Call) Answer) *Server {
	t.Helper()
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/models") {
			_, _ = io.WriteString(w, s.models()) // The caller may have gone.
			return
		}
		call, err := s.record(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		a := answer(call)
		if a.Hang {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Content-Type", "application/json")
		maps.Copy(w.Header(), a.Header)
		w.WriteHeader(cmp.Or(a.Status, http.StatusOK))
		if a.Body == "" && a.Status < http.StatusMultipleChoices {
			a.Body = completion(call, a)
		}
		_, _ = io.WriteString(w, a.Body) // The caller may have gone.
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// ShutDown puts a model in the server's list, with its last day.
func (s *Server) ShutDown(model, day string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shutdowns = append(s.shutdowns, object{"id": model, "shutdown_date": day})
}

func (s *Server) models() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return marshal(object{"data": append([]object{{"id": "lasting", "shutdown_date": nil}}, s.shutdowns...)})
}

// Calls returns the calls so far, in order of arrival.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Config returns a config whose default judge is this server, followed by rest.
func (s *Server) Config(rest string) string {
	return fmt.Sprintf("judges: {default: {base_url: %q, model: test-judge, prices: {input: 1, output: 2}}}\n%s", s.URL, rest)
}

func (s *Server) record(r *http.Request) (Call, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Call{}, err
	}
	fields := gjson.ParseBytes(body)
	call := Call{
		Model:    fields.Get("model").Str,
		System:   fields.Get(`messages.#(role=="system").content`).Str,
		Prompt:   fields.Get(`messages.#(role=="user").content`).Str,
		LogProbs: fields.Get("logprobs").Bool(),
		Header:   r.Header, URL: r.URL, Context: r.Context(),
	}
	_, inPrompt, _ := strings.Cut(call.System, "JSON Schema:\n")
	call.Schema = json.RawMessage(cmp.Or(fields.Get("response_format.json_schema.schema").Raw, inPrompt))
	if err := json.Unmarshal(body, &call.Body); err != nil {
		return Call{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	call.N = len(s.calls) + 1
	s.calls = append(s.calls, call)
	return call, nil
}

type object = map[string]any

func completion(call Call, a Answer) string {
	var spelled strings.Builder
	var probs []object
	for _, token := range a.Tokens {
		spelled.WriteString(token.Text)
		if token.Top == nil {
			token.Top = map[string]float64{token.Text: 1}
		}
		var top []object
		for _, text := range slices.Sorted(maps.Keys(token.Top)) {
			top = append(top, object{"token": text, "logprob": logarithm(token.Top[text])})
		}
		probs = append(probs, object{"token": token.Text, "logprob": logarithm(token.Top[token.Text]), "top_logprobs": top})
	}
	content := cmp.Or(a.Content, spelled.String())
	choice := object{"message": object{"role": "assistant", "content": content}, "finish_reason": cmp.Or(a.FinishReason, "stop")}
	if call.LogProbs && probs != nil {
		choice["logprobs"] = object{"content": probs}
	}
	return marshal(object{"model": call.Model, "choices": []object{choice}, "usage": object{
		"prompt_tokens":         cmp.Or(a.InputTokens, (len(call.System)+len(call.Prompt))/4),
		"completion_tokens":     cmp.Or(a.OutputTokens, len(content)/4),
		"prompt_tokens_details": object{"cached_tokens": a.CachedTokens},
	}})
}

// logarithm writes a probability of zero as OpenAI does.
func logarithm(p float64) float64 { return max(math.Log(p), -9999) }

func marshal(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}
