package api

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/api/apidb"
)

// request reads parameters, and keeps the first fault that it finds in err.
// An empty parameter counts as absent.
type request struct {
	*http.Request
	project string
	query   url.Values
	err     error
}

func newRequest(r *http.Request, allowed []string) *request {
	query, err := url.ParseQuery(r.URL.RawQuery)
	request := &request{Request: r, project: access.Project(r.Context()), query: query}
	request.require(err == nil, "the query is not percent-encoded: %v", err)
	for _, name := range slices.Sorted(maps.Keys(query)) {
		request.require(slices.Contains(allowed, name), "unknown parameter %.40q; this route takes %s", name, cmp.Or(strings.Join(allowed, ", "), "none"))
		request.require(len(query[name]) == 1, "%s is given more than once", name)
		request.requireText(name, query.Get(name))
	}
	request.requireText("the id", r.PathValue("id"))
	return request
}

func (r *request) require(ok bool, format string, args ...any) {
	if !ok && r.err == nil {
		r.err = refuse(http.StatusBadRequest, format, args...)
	}
}

func (r *request) requireText(name, value string) {
	r.require(utf8.ValidString(value) && !strings.Contains(value, "\x00"), "%s must be UTF-8 without NUL", name)
}

// conversationID may come from the query, for ids that cannot stand in a path.
func (r *request) conversationID() string {
	id := r.PathValue("id")
	if inQuery := r.query.Get("conversation_id"); inQuery != "" {
		r.require(id == "-", "with conversation_id in the query, write - for the id in the path")
		id = inQuery
	}
	r.require(strings.TrimSpace(id) != "", "the conversation id is blank")
	return grouping.StoredID(id)
}

// body returns the body, less any byte order mark, or the request's first fault.
func (r *request) body() ([]byte, error) {
	if r.err != nil {
		return nil, r.err
	}
	body, err := io.ReadAll(r.Body)
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the body is larger than %d MiB", maxBodyBytes>>20)
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, "read the body: %v", err)
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF")), nil
}

func (r *request) oneOf(name string, choices ...string) string {
	value := r.query.Get(name)
	r.require(value == "" || slices.Contains(choices, value), "%s must be one of %s", name, strings.Join(choices, ", "))
	return value
}

func (r *request) boolean(name string) *bool {
	if value := r.oneOf(name, "true", "false"); value != "" {
		return new(value == "true")
	}
	return nil
}

func (r *request) time(name string) time.Time {
	value := r.query.Get(name)
	if value == "" {
		return time.Time{}
	}
	t, err := time.Parse(time.RFC3339, value)
	r.require(err == nil, "%s must be a time such as 2026-01-31T09:00:00Z, with a + written as %%2B", name)
	return t
}

func (r *request) duration(name string, most time.Duration) time.Duration {
	d, err := time.ParseDuration(cmp.Or(r.query.Get(name), "0"))
	r.require(err == nil && 0 <= d && d <= most, "%s must be a duration with its unit, such as 30s, and at most %s", name, most)
	return d
}

// page is the part of a listing that a request asks for.
type page struct {
	after apidb.PageKey
	limit int
}

func (r *request) page(usual, most int) page {
	var p page
	var err error
	p.limit, err = strconv.Atoi(cmp.Or(r.query.Get("limit"), strconv.Itoa(usual)))
	r.require(err == nil && 1 <= p.limit && p.limit <= most, "limit must be a whole number from 1 to %d", most)
	if cursor := r.query.Get("cursor"); cursor != "" {
		key, err := base64.RawURLEncoding.DecodeString(cursor)
		r.require(err == nil && json.Unmarshal(key, &p.after) == nil && uuid.Validate(p.after.ID) == nil,
			"cursor must be the next_cursor of an earlier answer")
	}
	return p
}

// turnPage takes rows that were read with one to spare, and returns the page
// and the cursor of the next, if there is one.
func turnPage[T interface{ PageKey() apidb.PageKey }](p page, rows []T) ([]T, *string, error) {
	if len(rows) <= p.limit {
		return rows, nil, nil
	}
	key, err := json.Marshal(rows[p.limit-1].PageKey())
	if err != nil {
		return nil, nil, fmt.Errorf("encode a cursor: %w", err)
	}
	return rows[:p.limit], new(base64.RawURLEncoding.EncodeToString(key)), nil
}
