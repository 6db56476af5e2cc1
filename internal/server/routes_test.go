package server

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillmoat/skillmoat/internal/server/api"
	"github.com/skillmoat/skillmoat/internal/server/client"
	"github.com/skillmoat/skillmoat/internal/server/console"
	"github.com/skillmoat/skillmoat/internal/server/identity"
)

// whoMay is written apart from the operations, so that a slip in either shows. "task" is a task token.
var whoMay = map[string]string{
	"read": "GET /tokens, GET /access, GET /roles, GET /secrets, GET /held-tools, GET /machines, GET /machines/{id}, GET /find, GET /overview, GET /policy, " +
		"GET /packages, GET /packages/{digest}, GET /reviews, GET /revocations, GET /records, GET /records/export, GET /records/verify",
	"approve": "GET /approvals, POST /approvals/{id}",
	"review":  "POST /held-tools/{id}/accept, POST /packages/{digest}/approve, PUT /revocations/{digest}, DELETE /revocations/{digest}",
	"submit":  "POST /scans, GET /scans/{id}",
	"sync":    "GET /orders, POST /machines, POST /machines/{id}/journal",
	"admin":   "POST /tokens, POST /tokens/revoke, PUT /access, PUT /secrets/{name}, DELETE /secrets/{name}, DELETE /machines/{id}, PUT /policy",
	"worker":  "POST /tasks",
	"login":   "GET /openapi.json, POST /console-links",
	"token":   "GET /me, DELETE /me",
	"task":    "POST /mcp, GET /mcp, GET /http/api/x",
}

const onePowerEach = `version: 1
upstreams: {api: {http: "%s"}}
tasks: {work: {allow: [{upstream: api, methods: [GET], paths: [/x]}]}}
roles:
  read: {powers: [read]}
  approve: {powers: [approve]}
  review: {powers: [review]}
  submit: {powers: [submit]}
  sync: {powers: [sync]}
  worker: {tasks: [work], allow: [{upstream: api, methods: [GET], paths: [/x]}]}
`

var roles = []string{"read", "approve", "review", "submit", "sync", "admin", "worker"}

func TestEveryRouteWithEveryKindOfToken(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.setAccess(fmt.Sprintf(onePowerEach, newEcho(t).URL))
		needs := map[string]string{}
		for who, routes := range whoMay {
			for route := range strings.SplitSeq(routes, ", ") {
				needs[route] = who
			}
		}
		for _, op := range w.operations() {
			if needs[op.method+" "+op.path] == "" {
				t.Errorf("%s %s is not in the table", op.method, op.path)
			}
		}
		newToken := func(role string) api.Issued {
			if role == "task" {
				return call[api.Task](t, w.service("starter", "worker"), "POST /tasks", api.NewTask{Task: "work"}).Issued
			}
			return call[api.Issued](t, w.admin, "POST /tokens", api.NewToken{Kind: "service", Name: role, Role: role})
		}
		invalid := map[string]string{"none": "", "made up": "smt_" + strings.Repeat("A", 26), "a session": w.session(w.admin),
			"an enrolment": call[api.Issued](t, w.admin, "POST /tokens", api.NewToken{Kind: "enrolment", Name: "x", Role: "admin"}).Value}
		for _, role := range []string{"admin", "task"} {
			expired, revoked := newToken(role), newToken(role)
			w.exec(`UPDATE tokens SET expires = $1 WHERE id = $2`, time.Now(), expired.ID)
			w.do("POST /tokens/revoke", api.Revoke{Subject: revoked.ID})
			invalid["expired "+role], invalid["revoked "+role] = expired.Value, revoked.Value
		}
		parent := w.service("parent", "worker")
		invalid["of a revoked login"] = call[api.Task](t, parent, "POST /tasks", api.NewTask{Task: "work"}).Value
		w.do("POST /tokens/revoke", api.Revoke{Subject: "service/parent"})
		valid := map[string]string{}
		for _, role := range append(roles, "task") {
			valid[role] = newToken(role).Value
		}
		for route, who := range needs {
			method, path, _ := strings.Cut(route, " ")
			if path = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "x"); who != "task" {
				path = api.Prefix + path
			}
			body := map[string]string{"worker": `{"task": "work"}`}[who]
			for name, token := range invalid {
				got := fetch(t, nil, method, w.authority.URL+path, body, "Authorization", "Bearer "+token, "Cookie", "skillmoat-session="+invalid["a session"])
				want(t, route+" with the token: "+name, got.status, http.StatusUnauthorized)
			}
			for role, token := range valid {
				if route == "DELETE /me" {
					token = newToken(role).Value
				}
				may := role == who || who == "token" || who == "login" && role != "task" || role == "admin" && who != "task" && who != "worker"
				got := fetch(t, nil, method, w.authority.URL+path, body, "Authorization", "Bearer "+token)
				if (got.status == http.StatusForbidden) == may || got.status == http.StatusUnauthorized || got.status >= 500 {
					t.Errorf("%s as %s: %d %s", route, role, got.status, got.body)
				}
			}
		}
		want(t, "an unknown path without a token", fetch(t, nil, "GET", w.authority.URL+api.Prefix+"/", "").status, http.StatusUnauthorized)
	})
}

// session opens the console as a client's login.
func (w *world) session(c *client.Client) string {
	w.t.Helper()
	issued, err := w.authority.Enter(w.t.Context(), client.CodeOf(call[api.Link](w.t, c, "POST /console-links", api.None{}).URL))
	must(w.t, err)
	return issued.Value
}

func (w *world) post(session, page, form string, header ...string) answer {
	w.t.Helper()
	return fetch(w.t, nil, "POST", w.authority.URL+"/console/"+page, form,
		append(header, "Cookie", "skillmoat-session="+session, "Content-Type", "application/x-www-form-urlencoded")...)
}

func csrfOf(session string) string { return "csrf=" + api.Sum("csrf "+session) }

func TestEveryPageWithEveryKindOfSession(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.setAccess(fmt.Sprintf(onePowerEach, "https://api.example"))
		expired, revoked, machine := w.session(w.service("late", "admin")), w.session(w.service("gone", "admin")), w.session(w.service("laptop", "machine"))
		w.exec(`UPDATE tokens SET expires = $1 WHERE person = 'service/late'`, time.Now())
		w.exec(`UPDATE tokens SET revoked = TRUE WHERE person = 'service/gone' AND kind = $1`, identity.Service)
		for _, page := range append(slices.Clone(console.Pages), console.Page{Path: "export"}) {
			path := strings.NewReplacer("{id}", "x", "{digest}", digestOf("x")).Replace(page.Path) + "?text=abc"
			for session, status := range map[string]int{"": 401, expired: 401, revoked: 401, w.admin.Token: 401, machine: 403} {
				want(t, "GET "+path, fetch(t, nil, "GET", w.authority.URL+"/console/"+path, "", "Cookie", "skillmoat-session="+session).status, status)
				if page.Template != "" {
					want(t, "POST "+path, w.post(session, path, csrfOf(session)+"&do=revoke&digest="+digestOf("x")).status, status)
				}
			}
		}
		approver := w.session(w.service("oncall", "approve"))
		want(t, "an approver's first page", fetch(t, nil, "GET", w.authority.URL+"/console/", "", "Cookie", "skillmoat-session="+approver).header.Get("Location"), "/console/approvals")
		want(t, "revocations", len(call[api.List[api.Revocation]](t, w.admin, "GET /revocations", api.Query{}).Items), 0)
	})
}

func TestFormsRefuseOtherSites(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		session, other, form := w.session(w.admin), w.session(w.admin), "&do=set-secret&name=planted&value=made-up-value"
		want(t, "without the field", w.post(session, "secrets", form).status, http.StatusForbidden)
		want(t, "with another session's", w.post(session, "secrets", csrfOf(other)+form).status, http.StatusForbidden)
		want(t, "from another site", w.post(session, "secrets", csrfOf(session)+form, "Sec-Fetch-Site", "cross-site").status, http.StatusForbidden)
		want(t, "from another origin", w.post(session, "secrets", csrfOf(session)+form, "Origin", "https://other.example").status, http.StatusForbidden)
		fetch(t, nil, "GET", w.authority.URL+"/console/secrets?"+csrfOf(session)+form, "", "Cookie", "skillmoat-session="+session)
		want(t, "secrets", len(call[api.List[api.Secret]](t, w.admin, "GET /secrets", api.None{}).Items), 0)
		want(t, "the honest form", w.post(session, "secrets", csrfOf(session)+form).status, http.StatusSeeOther)
	})
}
