package pages

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// link is one of several places to switch between.
type link struct {
	Label, Note, URL string
	Current          bool
}

// address returns a path with a query, from keys and values in turn. Empty values are left out.
func address(path string, query url.Values, pairs ...string) string {
	merged := url.Values{}
	for key := range query {
		merged.Set(key, query.Get(key))
	}
	for i := 0; i < len(pairs); i += 2 {
		merged.Set(pairs[i], pairs[i+1])
	}
	for key := range merged {
		if merged.Get(key) == "" {
			merged.Del(key)
		}
	}
	if len(merged) == 0 {
		return path
	}
	return path + "?" + merged.Encode()
}

func conversationURL(id string, pairs ...string) string {
	// Browsers and proxies would resolve dots and slashes in a path.
	if strings.Trim(id, ".") == "" || strings.ContainsAny(id, `/\`) {
		return address("/conversations/", url.Values{"id": {id}}, pairs...)
	}
	return address("/conversations/"+url.PathEscape(id), nil, pairs...)
}

// turnURL leads to a turn in its conversation, or alone if it has none.
func turnURL(conversationID, turnID string, pairs ...string) string {
	if conversationID == "" {
		return address("/turns/"+turnID, nil, pairs...)
	}
	return conversationURL(conversationID, append(pairs, "turn", turnID)...) + "#turn-" + turnID
}

func spanURL(span conversation.SpanRef) string {
	return address("/traces/"+span.TraceID, nil, "span", span.SpanID)
}

// viewerURL leads to a span in the user's own trace viewer. It is empty without one.
func (s *site) viewerURL(span conversation.SpanRef) string {
	return strings.NewReplacer("{trace_id}", span.TraceID, "{span_id}", span.SpanID).Replace(s.TraceURL)
}

// revisionOf returns the revision that a request asks for, or 0.
func revisionOf(r *http.Request) (int, error) {
	asked := r.FormValue("revision")
	if asked == "" {
		return 0, nil
	}
	revision, err := strconv.ParseInt(asked, 10, 32)
	if err != nil || revision < 1 {
		return 0, badAddress("revision is %.40q, and must be a whole number from 1.", asked)
	}
	return int(revision), nil
}

func storable(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, "\x00") }
