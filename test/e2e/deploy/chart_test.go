package deploy

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.yaml.in/yaml/v4"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

const (
	chart       = "deploy/helm/collector-evaluator"
	rules       = "deploy/prometheus/alerts.yaml"
	ingestToken = "the-token-of-the-app"
	adminToken  = "the-token-of-the-team"
)

func TestChartHasTheAlertRules(t *testing.T) {
	if read(t, chart+"/files/alerts.yaml") != read(t, rules) {
		t.Errorf("the chart's rules are not those of %s: run make chart-rules", rules)
	}
}

// helm runs a command on the chart, without a cluster.
func helm(t *testing.T, command string, args ...string) apptest.Output {
	t.Helper()
	if os.Getenv("HELM") == "" {
		t.Skip("needs Helm: run make test-helm")
	}
	cmd := exec.CommandContext(t.Context(), os.Getenv("HELM"), append([]string{command, apptest.Path(chart), "--namespace=chats"}, args...)...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+filepath.Join(t.TempDir(), "none"))
	return apptest.Finish(t, cmd)
}

// render lints the chart with these values, and returns its objects.
func render(t *testing.T, values string) gjson.Result {
	t.Helper()
	var out apptest.Output
	for _, command := range [][]string{{"lint", "--strict"}, {"template", "--name-template=collector-evaluator"}} {
		if out = helm(t, command[0], command[1], "--values", values); out.Status != 0 {
			t.Fatalf("helm %s: %s%s", command[0], out.Stdout, out.Stderr)
		}
	}
	return decodeYAML(t, out.Stdout)
}

// decodeYAML returns the list of a text's documents.
func decodeYAML(t *testing.T, text string) gjson.Result {
	t.Helper()
	var documents []any
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		documents = append(documents, document)
	}
	encoded, err := json.Marshal(documents)
	check(t, err)
	return gjson.ParseBytes(encoded)
}

// install starts a release, with the Secrets that the guide and the chart's ci folder name.
func install(t *testing.T, objects gjson.Result, databaseURL string) *cluster {
	program, err := os.ReadFile(apptest.Binary(t))
	check(t, err)
	image := filepath.Join(openDir(t), "collector-evaluator")
	// A child that another test forks meanwhile would hold the file open, and it could not be run.
	syscall.ForkLock.RLock()
	err = os.WriteFile(image, program, 0o755)
	syscall.ForkLock.RUnlock()
	check(t, err)

	lender := httptest.NewTLSServer(nil) // of a certificate, and a client that trusts it
	t.Cleanup(lender.Close)
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	check(t, err)
	c := &cluster{t: t, objects: objects, image: image, client: lender.Client(), secrets: map[string]map[string]string{
		"collector-evaluator": {"database-url": databaseURL, "ingest-token": ingestToken, "admin-token": adminToken, "monitor-token": "the-token-of-prometheus"},
		"postgres":            {"uri": databaseURL},
		"support":             {"ingest-token": ingestToken, "admin-token": adminToken},
		"settings":            {"READER_TOKEN": "the-token-of-a-reader"},
		"tls": {
			"tls.crt": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})),
			"tls.key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		},
	}}
	for _, deployment := range c.all("Deployment") {
		c.start(deployment)
	}
	return c
}

func TestChartRuns(t *testing.T) {
	const base = "PodDisruptionBudget ConfigMap Service Deployment"
	for values, want := range map[string]struct {
		name, scheme, kinds string
		pods, stranger      int
	}{
		"single":     {"collector-evaluator", "http://", base, 1, http.StatusUnauthorized},
		"split":      {"collector-evaluator", "http://", base, 3, http.StatusUnauthorized},
		"open":       {"collector-evaluator", "http://", base + " ServiceMonitor", 1, http.StatusOK},
		"everything": {"evals", "https://", base + " Ingress PrometheusRule ServiceMonitor", 3, http.StatusUnauthorized},
	} {
		t.Run(values, func(t *testing.T) {
			t.Parallel()
			objects := render(t, apptest.Path(chart+"/ci/"+values+"-values.yaml"))
			var kinds []string
			for _, kind := range objects.Get("#.kind").Array() {
				kinds = append(kinds, kind.Str)
			}
			// Through TCP, since the pods' user may not enter the folder of the database's socket.
			database := pgtest.NewProxy(t, pgtest.URL(t))
			c := install(t, objects, database.URL())
			if got := strings.Join(slices.Compact(kinds), " "); got != want.kinds || len(c.pods) != want.pods {
				t.Fatalf("got %s with %d Deployments, want %+v", got, len(c.pods), want)
			}
			for _, probe := range []string{"startupProbe", "livenessProbe", "readinessProbe"} {
				c.awaitProbe(probe, http.StatusOK)
			}
			for _, owner := range append(c.all("Deployment"), c.all("PodDisruptionBudget")...) {
				if pods := c.selected(owner.Get("spec.selector.matchLabels")); len(pods) != 1 || pods[0].name != owner.Get("metadata.name").Str {
					t.Errorf("%s %s does not select its own pods alone", owner.Get("kind"), owner.Get("metadata.name"))
				}
			}
			c.scoreAChat(want.name, want.scheme, want.stranger)
			c.scrape()
			for _, rule := range c.all("PrometheusRule") {
				if got := rule.Get("spec").Raw; got != decodeYAML(t, read(t, rules)).Get("0").Raw {
					t.Errorf("the rendered rules are %s", got)
				}
			}

			// An outage takes a pod out of its Services, and does not restart it.
			database.Cut()
			c.awaitProbe("readinessProbe", http.StatusServiceUnavailable)
			c.awaitProbe("livenessProbe", http.StatusOK)
			database.Restore()
			c.awaitProbe("readinessProbe", http.StatusOK)
			for _, p := range c.pods {
				check(t, p.process.Process.Signal(syscall.SIGTERM))
				check(t, p.process.Wait())
			}
		})
	}
}

// route returns the address to which a Service or an Ingress leads each host name, for a path.
func (c *cluster) route(service, port, path string) map[string]string {
	routes := map[string]string{service + ".chats.svc": c.endpoints(c.named("Service", service), port)[0]}
	for _, ingress := range c.all("Ingress") {
		if rule := ingress.Get("spec.rules.0"); ingress.Get("metadata.name").Str == service {
			backend := rule.Get(`http.paths.#(path=="` + path + `").backend.service`)
			routes[rule.Get("host").Str] = c.endpoints(c.named("Service", backend.Get("name").Str), backend.Get("port.name").Str)[0]
		}
	}
	return routes
}

// scoreAChat sends a chat and reads its scores, by every route. A request without a token gets the status stranger.
func (c *cluster) scoreAChat(name, scheme string, stranger int) {
	c.endpoints(c.named("Service", name+"-otlp"), "grpc")
	chat, _ := new(ptrace.JSONMarshaler).MarshalTraces(apptest.Traces(apptest.Chat("c", 2)...))
	for host, address := range c.route(name+"-otlp", "http", "/v1") {
		for token, want := range map[string]int{ingestToken: http.StatusOK, "": stranger} {
			if status, body := c.call(scheme+address+"/v1/traces", host, token, chat); status != want {
				c.t.Fatalf("an export to %s with the token %q gets %d %s", host, token, status, body)
			}
		}
	}
	for host, address := range c.route(name+"-web", "web", "/") {
		apptest.Eventually(c.t, func() error {
			if status, body := c.call(scheme+address+"/api/v1/conversations/c/scores", host, adminToken, nil); !strings.Contains(body, `"user_frustration"`) {
				return fmt.Errorf("%s has no scores: %d %s", host, status, body)
			}
			return nil
		})
	}
}

// scrape follows each ServiceMonitor, which must reach every pod once.
func (c *cluster) scrape() {
	for _, monitor := range c.all("ServiceMonitor") {
		endpoint, token, targets := monitor.Get("spec.endpoints.0"), "", []string{}
		if reference := endpoint.Get("authorization.credentials"); reference.Exists() {
			token = c.secret(reference)
		}
		for _, service := range c.all("Service") {
			if matches(monitor.Get("spec.selector.matchLabels"), service.Get("metadata.labels")) {
				targets = append(targets, c.endpoints(service, endpoint.Get("port").Str)...)
			}
		}
		if len(targets) != len(c.pods) {
			c.t.Errorf("Prometheus has %d targets for %d pods", len(targets), len(c.pods))
		}
		for _, target := range targets {
			status, body := c.call(endpoint.Get("scheme").Str+"://"+target+endpoint.Get("path").Str, "", token, nil)
			if !strings.Contains(body, "\nevaluator_database_up ") {
				c.t.Errorf("a scrape gets %d %.200s", status, body)
			}
		}
	}
}

func TestChartTakesTheGuidesValues(t *testing.T) {
	t.Parallel()
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(t, "docs/guides/kubernetes.md"), -1)
	var all string
	for _, example := range examples {
		all += example[1]
	}
	objects := render(t, apptest.File(t, "values.yaml", all))
	config := objects.Get(`#(kind=="ConfigMap").data.config\.yaml`).Str
	cmd := apptest.Command(t, "check", "--offline", "--config", apptest.File(t, "config.yaml", config))
	for i, name := range []string{"OPENAI_API_KEY", "TOKEN_0", "TOKEN_1", "TOKEN_2"} {
		cmd.Env = append(cmd.Env, fmt.Sprint(name, "=a-long-enough-secret-", i))
	}
	if out := apptest.Finish(t, cmd); out.Status != 0 || !strings.Contains(out.Stdout, "answer_relevance") {
		t.Errorf("%+v for\n%s", out, config)
	}
}

func TestChartRefusesMistakes(t *testing.T) {
	t.Parallel()
	for values, says := range map[string]string{
		"tokens: []":                    "config.insecure",
		"tokens: [{rights: [read]}]":    "secret",
		"config: {roles: [web]}":        "use split",
		"config: {database_url: x}":     "use database",
		"replicaCount: 3":               "replicaCount",
		"roles: {judge: {replicas: 1}}": "judge",
	} {
		if out := helm(t, "template", "--values", apptest.File(t, "values.yaml", values)); out.Status == 0 || !strings.Contains(out.Stderr, says) {
			t.Errorf("%s: status %d, %s", values, out.Status, out.Stderr)
		}
	}
}
