package pages

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/grouping"
)

// user is the list of one user's conversations, under their totals.
func (s *site) user(r *http.Request, read reader) (page, error) {
	query := r.URL.Query()
	id := grouping.StoredID(cmp.Or(r.PathValue("id"), query.Get("user")))
	if id == "" {
		return page{}, badAddress("It names no user.")
	}
	user, err := read.User(r.Context(), id)
	if err != nil {
		return page{}, err
	}
	query.Set("user", id)
	p, err := s.list(r.Context(), read, query, &user)
	p.Title = "User " + id
	return p, err
}

func userURL(id string) string {
	// Browsers and proxies would resolve dots and slashes in a path.
	if strings.Trim(id, ".") == "" || strings.ContainsAny(id, `/\`) {
		return address("/users/", nil, "user", id)
	}
	return "/users/" + url.PathEscape(id)
}
