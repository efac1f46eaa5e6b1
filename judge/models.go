package judge

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// listTimeout is short, since the list of models is only advice.
const listTimeout = 5 * time.Second

// Shutdowns returns the day on which each model is shut down, for those that
// the server's list of models gives one. A server without such a list gives none.
func (c *Client) Shutdowns(ctx context.Context) map[string]time.Time {
	if c.config.Azure.Deployment != "" {
		return nil // Its list is of models, and ours are names of deployments.
	}
	ctx, cancel := context.WithTimeout(ctx, min(listTimeout, c.config.Timeout))
	defer cancel()
	list := *c.endpoint
	list.Path = strings.TrimSuffix(list.Path, completionsPath) + "/models"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, list.String(), http.NoBody)
	if err != nil {
		return nil
	}
	c.config.authorize(request.Header)
	response, err := c.http.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes)) // Part of a list is still of use.
	days := map[string]time.Time{}
	for _, model := range gjson.GetBytes(body, "data").Array() {
		if day, err := time.Parse(time.DateOnly, model.Get("shutdown_date").Str); err == nil {
			days[model.Get("id").Str] = day
		}
	}
	return days
}
