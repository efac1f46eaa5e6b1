package signon

import (
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

const proxied = `
tokens:
  - {token: south-0123456789, project: south, rights: [read, label]}
  - {token: other-0123456789, proxy: {user_header: Remote-User, groups_header: Remote-Groups, grants: [{group: "*", project: south, rights: [read]}]}}
  - token: proxy-0123456789
    proxy:
      grants:
        - {group: north, project: north, rights: [read]}
        - {group: reviewers, project: north, rights: [label]}
        - {group: south, project: south, rights: [read, label]}
        - {user: root@example.com, project: north, rights: [admin]}
`

func person(t *testing.T, s *apptest.Server, name, groups string) client {
	return visit(t, s, "Authorization", "Bearer proxy-0123456789", "X-Forwarded-User", name, "X-Forwarded-Groups", groups)
}

func TestOnlyAProxysHeadersCount(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: proxied})
	fill(t, s, "north", "south")
	const chat = "GET /api/v1/conversations/c"
	claims := visit(t, s, "X-Forwarded-User", "root@example.com", "X-Forwarded-Groups", "north")
	claims.expect(chat, 401)
	claims.with("Authorization", "Bearer south-0123456789").expect(chat, 200, "Welcome to south")
	claims.with("Authorization", "Bearer south-0123456789").expect("POST /api/v1/labels "+label+"}", 200)
	s.Expect(`SELECT project, author IS NULL FROM eval.labels`, "south|t")
	claims.with("Authorization", "Bearer other-0123456789").expect(chat, 401, "no user in Remote-User")
	claims.with("Authorization", "Bearer other-0123456789", "Remote-User", "anyone").expect(chat, 200, "Welcome to south")

	person(t, s, " ", "north").expect(chat, 401, "no user in X-Forwarded-User")
	person(t, s, "", "north").asBrowser().expect("GET /", 401, "did not say who you are")
	person(t, s, "root@example.com", "").with("X-Forwarded-User", "bo").expect(chat, 401, "more than one user")
	person(t, s, strings.Repeat("n", 201), "north").expect(chat, 401, "at most 200 bytes")
	person(t, s, "n\xff", "north").expect(chat, 401, "UTF-8")
	person(t, s, "<b>bo", "<i>,North,*").asBrowser().expect("GET /", 403, "You need the read right", "&lt;b&gt;bo", "&lt;i&gt;")
	person(t, s, "bo", "").expect("GET /api/v1/conversations/c?project=north", 403)

	person(t, s, "bo", "staff, north").expect(chat, 200, "Welcome to north")
	person(t, s, "bo", "north").expect("POST /api/v1/labels "+label+"}", 403, "label right")
	person(t, s, "bo", "north").with("X-Forwarded-Groups", "reviewers").expect("POST /review label=ok", 303)
	root := person(t, s, "root@example.com", "")
	root.expect("GET /metrics", 403)
	root.with("Sec-Fetch-Site", "cross-site").expect("DELETE /api/v1/conversations/c", 403)
	root.expect("DELETE /api/v1/conversations/c", 200)
	s.Expect(`SELECT project FROM eval.turns`, "south")
	root.base = "http://" + s.HTTP
	root.with("Content-Type", "application/json").expect("POST /v1/traces {}", 401)
}

func TestAPersonWithSeveralProjects(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: proxied})
	fill(t, s, "north", "south")
	bo := person(t, s, "bo", "north,south")
	bo.expect("GET /api/v1/conversations/c", 400, "north, south")
	bo.expect("GET /api/v1/conversations/c?project=south&limit=1", 200, "Welcome to south")
	bo.expect("GET /api/v1/conversations/c?project=west", 403, "no rights in the project")
	bo.expect("POST /api/v1/labels?project=north "+label+"}", 403, "label right")
	bo.redirected("GET /conversations?q=a", 307, "/conversations?q=a&project=north")

	const form = " conversation_id=c&name=ok&value=1"
	fromSouth := []string{"Referer", bo.base + "/conversations/c?project=south"}
	bo.with(fromSouth...).redirected("POST /labels"+form, 307, "/labels?project=south")
	bo.expect("POST /labels"+form, 400, "project")
	// Whoever has since lost that project does not label in the one that is left.
	person(t, s, "bo", "north,reviewers").with(fromSouth...).expect("POST /labels"+form, 403)
	s.Expect(stored)

	queue := bo.expect("POST /review?project=south label=ok", 303).header.Get("Location")
	bo.redirected("GET "+queue+"?project=south", 303, queue+"/1?project=south")
}

func TestLabelsAreSignedAndTheNameCanBeErased(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{"plain": proxied, "redacted": proxied + "redact: true"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := apptest.Serve(t, apptest.Options{Config: config})
			fill(t, s, "south")
			ann, bo := person(t, s, "ann@example.com", "south").with("Cookie", "reviewer=name=bo&guest=g"), person(t, s, "bo", "south")
			bo.expect("POST /api/v1/labels "+label+`, "author": "bo", "comment": "Fine."}`, 200)
			queue := ann.expect("POST /review label=queued", 303).header.Get("Location")
			ann.redirected("GET "+queue, 303, queue+"/1")
			for _, request := range []string{
				"POST /api/v1/labels " + label + `, "author": "bo"}`, `POST /api/v1/labels {"conversation_id": "c", "name": "ok", "value": null, "author": "bo"}`,
				"POST /labels conversation_id=c&name=ok&value=0&author=bo", "POST " + queue + "/1 value=0&author=bo", "POST /review author=bo",
			} {
				ann.expect(request, 403, "cannot label under another name")
			}
			ann.expect("POST /labels conversation_id=c&withdraw="+s.Rows(`SELECT id FROM eval.labels`)[0], 403)
			ann.expect("POST /api/v1/labels "+label+`, "comment": "Says ann."}`, 200)
			ann.expect("POST /labels conversation_id=c&name=page&value=1", 303)
			ann.expect("POST "+queue+"/1 value=1", 303)
			author := s.Rows(`SELECT reviewer FROM evaluator.review_claims`)[0]
			if (author == "ann@example.com") != (name == "plain") || strings.HasPrefix(author, "[EMAIL_") != (name == "redacted") {
				t.Errorf("the author is %s", author)
			}
			s.Expect(`SELECT name FROM eval.labels WHERE author = '`+author+`' ORDER BY 1`, "ok", "page", "queued")

			erase := func(want string, args ...string) {
				t.Helper()
				if out := s.Run(append(args, "--author=ann@example.com", "--format=csv")...); out.Status != 0 || !strings.Contains(out.Stdout, "ann@example.com,"+want) {
					t.Errorf("%v: %+v", args, out)
				}
			}
			erase("0,0", "erase")
			erase("3,1", "erase", "--project=south", "--dry-run")
			erase("3,1", "erase", "--project=south")
			for table, rows := range s.Dump() {
				if strings.Contains(rows, author) || strings.Contains(rows, "ann@example.com") || strings.Contains(rows, "Says ann") {
					t.Errorf("%s still has the author: %s", table, rows)
				}
			}
			s.Expect(`SELECT count(*) FROM eval.labels JOIN evaluator.review_claims ON author = reviewer WHERE author LIKE 'erased-%' AND value = 1`, "3")
			s.Expect(`SELECT value, comment FROM eval.labels WHERE author = 'bo'`, "1|Fine.")
		})
	}
}
