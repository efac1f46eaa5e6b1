package recording

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	// longestWait keeps one request within the idle limit of common proxies.
	longestWait = 25 * time.Second
	// answerTime is what the server gets beyond the wait that it was asked for.
	answerTime = 10 * time.Second
	retryPause = 500 * time.Millisecond
)

type scoresPage struct {
	Complete   bool      `json:"complete"`
	Pending    []pending `json:"pending"`
	Scores     []Score   `json:"scores"`
	NextCursor string    `json:"next_cursor"`
}

type pending struct{ Kind, Metric string }

// scoresAPI reads one recording's scores.
type scoresAPI struct {
	endpoint url.URL
	query    url.Values
	token    string
	deadline time.Time
}

func newScoresAPI(r *Recording, deadline time.Time) (*scoresAPI, error) {
	base, err := url.Parse(strings.TrimSpace(cmp.Or(r.options.URL, os.Getenv("EVALUATOR_URL"), "http://127.0.0.1:4380")))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || base.User != nil {
		return nil, errors.New("the URL option or EVALUATOR_URL must look like http://host:port")
	}
	return &scoresAPI{
		// The id goes in the query, since a path cannot hold "..".
		endpoint: *base.JoinPath("/api/v1/conversations/-/scores"),
		query:    url.Values{"conversation_id": {r.id}, "batch_id": {r.options.BatchID}},
		token:    strings.TrimSpace(cmp.Or(r.options.Token, os.Getenv("EVALUATOR_TOKEN"))),
		deadline: deadline,
	}, nil
}

// await returns all pages as one, once they are complete or the deadline has passed.
func (a *scoresAPI) await(ctx context.Context) (scoresPage, error) {
	all, err := a.page(ctx, "")
	for err == nil && !all.Complete && time.Now().Before(a.deadline) {
		all, err = a.page(ctx, "")
	}
	for err == nil && all.NextCursor != "" {
		earlier := all
		all, err = a.page(ctx, earlier.NextCursor)
		all.Complete = all.Complete && earlier.Complete
		all.Pending, all.Scores = append(earlier.Pending, all.Pending...), append(earlier.Scores, all.Scores...)
	}
	return all, err
}

// page asks again while the server is unavailable and there is time.
func (a *scoresAPI) page(ctx context.Context, cursor string) (scoresPage, error) {
	for {
		page, status, err := a.get(ctx, cursor)
		if status < http.StatusBadGateway || status > http.StatusGatewayTimeout || time.Until(a.deadline) < retryPause {
			return page, err
		}
		select {
		case <-ctx.Done():
			return page, ctx.Err()
		case <-time.After(retryPause):
		}
	}
}

func (a *scoresAPI) get(ctx context.Context, cursor string) (page scoresPage, status int, err error) {
	// With no wait at all, a conversation that has yet to arrive would be a 404.
	wait := max(min(time.Until(a.deadline), longestWait), 0).Truncate(time.Millisecond) + time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, wait+answerTime)
	defer cancel()
	a.query.Set("wait", fmt.Sprintf("%dms", wait.Milliseconds()))
	a.query.Set("cursor", cursor)
	a.endpoint.RawQuery = a.query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.endpoint.String(), nil)
	if err != nil {
		return page, 0, err
	}
	if a.token != "" {
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return page, 0, err
	}
	defer response.Body.Close()

	var body struct {
		scoresPage
		Error struct{ Message string }
	}
	err = json.NewDecoder(response.Body).Decode(&body)
	if response.StatusCode != http.StatusOK || err != nil || body.Scores == nil {
		cause := cmp.Or(body.Error.Message, "not an answer of the API, which is on the server's web port")
		return page, response.StatusCode, errors.Join(fmt.Errorf("%s answered %d: %s", a.endpoint.Host, response.StatusCode, cause), ctx.Err())
	}
	return body.scoresPage, response.StatusCode, nil
}
