package deploy

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// cluster stands in for Kubernetes: it runs one process for each Deployment of a release.
type cluster struct {
	t       *testing.T
	objects gjson.Result
	// image is the program, where any user may run it.
	image   string
	secrets map[string]map[string]string
	client  *http.Client
	pods    []*pod
}

type pod struct {
	name                    string
	labels, spec, container gjson.Result
	// addresses has the address of each of the container's ports, by name.
	addresses map[string]string
	process   *exec.Cmd
}

func (c *cluster) all(kind string) []gjson.Result {
	return c.objects.Get(`#(kind=="` + kind + `")#`).Array()
}

func (c *cluster) named(kind, name string) gjson.Result {
	c.t.Helper()
	for _, object := range c.all(kind) {
		if object.Get("metadata.name").Str == name {
			return object
		}
	}
	c.t.Fatalf("there is no %s %s", kind, name)
	return gjson.Result{}
}

func (c *cluster) secret(reference gjson.Result) string {
	c.t.Helper()
	value, ok := c.secrets[reference.Get("name").Str][reference.Get("key").Str]
	if !ok {
		c.t.Fatalf("there is no Secret %s", reference)
	}
	return value
}

// openDir returns a folder that every user may read, which a test's own is not.
func openDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "chart-")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	check(t, os.Chmod(dir, 0o755))
	return dir
}

// mount writes a pod's volumes under root, and returns what leads their paths there.
func (c *cluster) mount(p *pod, root string) *strings.Replacer {
	var moves []string
	files := map[string]string{}
	for _, mount := range p.container.Get("volumeMounts").Array() {
		at, volume := mount.Get("mountPath").Str, p.spec.Get(`volumes.#(name==`+mount.Get("name").Raw+`)`)
		moves = append(moves, at, root+at)
		for name, content := range c.secrets[volume.Get("secret.secretName").Str] {
			files[filepath.Join(root, at, name)] = content
		}
		if name := volume.Get("configMap.name"); name.Exists() {
			for name, content := range c.named("ConfigMap", name.Str).Get("data").Map() {
				files[filepath.Join(root, at, name)] = content.Str
			}
		}
	}
	moved := strings.NewReplacer(moves...)
	for path, content := range files {
		check(c.t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(c.t, os.WriteFile(path, []byte(moved.Replace(content)), 0o444))
	}
	return moved
}

// command prepares the program as in the pod: with its environment alone, no place to write and, under root, its user.
func (c *cluster) command(p *pod, args ...string) *exec.Cmd {
	root := openDir(c.t)
	moved := c.mount(p, root)
	cmd := exec.CommandContext(c.t.Context(), c.image, args...)
	cmd.Dir, cmd.Env = "/", []string{"HOME=" + os.DevNull, "TMPDIR=" + os.DevNull}
	for _, source := range p.container.Get("envFrom.#.secretRef.name").Array() {
		for name, value := range c.secrets[source.Str] {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for _, variable := range p.container.Get("env").Array() {
		value := moved.Replace(variable.Get("value").Str)
		if reference := variable.Get("valueFrom.secretKeyRef"); reference.Exists() {
			value = c.secret(reference)
		}
		cmd.Env = append(cmd.Env, variable.Get("name").Str+"="+value)
	}
	user := syscall.Credential{Uid: uint32(p.spec.Get("securityContext.runAsUser").Uint()), Gid: uint32(p.spec.Get("securityContext.runAsGroup").Uint())}
	if user.Uid == 0 || !p.container.Get("securityContext.readOnlyRootFilesystem").Bool() {
		c.t.Fatalf("%s runs as root, or may write", p.name)
	}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &user}
	}
	return cmd
}

// start runs a Deployment's pod, on free loopback ports in place of those in its config.
func (c *cluster) start(deployment gjson.Result) {
	t, template := c.t, deployment.Get("spec.template")
	p := &pod{
		name: deployment.Get("metadata.name").Str, labels: template.Get("metadata.labels"),
		spec: template.Get("spec"), container: template.Get("spec.containers.0"), addresses: map[string]string{},
	}
	// This sees the real addresses, which serve would refuse if they were unguarded.
	if out := apptest.Finish(t, c.command(p, "check", "--offline")); out.Status != 0 {
		t.Fatalf("check in %s: %+v", p.name, out)
	}
	var args []string
	for _, arg := range p.container.Get("args").Array() {
		args = append(args, arg.Str)
	}
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	defer log.Close()
	p.process = c.command(p, append(args, "--grpc=127.0.0.1:0", "--http=127.0.0.1:0", "--web=127.0.0.1:0")...)
	p.process.Stderr = log
	check(t, p.process.Start())
	t.Cleanup(func() { _ = p.process.Wait() })

	var ready gjson.Result
	apptest.Eventually(t, func() error {
		logged, _ := os.ReadFile(log.Name())
		if ready = gjson.GetBytes(logged, `..#(msg=="ready")`); !ready.Exists() {
			return fmt.Errorf("%s is not ready:\n%s", p.name, logged)
		}
		return nil
	})
	config := decodeYAML(t, c.all("ConfigMap")[0].Get(`data.config\.yaml`).Str).Get("0")
	for _, port := range p.container.Get("ports").Array() {
		for _, listener := range []string{"grpc", "http", "web"} {
			if config.Get(listener).Str == ":"+port.Get("containerPort").Raw {
				p.addresses[port.Get("name").Str] = ready.Get(listener).Str
			}
		}
		if p.addresses[port.Get("name").Str] == "" {
			t.Fatalf("%s does not listen on %s", p.name, port)
		}
	}
	c.pods = append(c.pods, p)
}

func matches(selector, labels gjson.Result) bool {
	has := labels.Map()
	for key, value := range selector.Map() {
		if has[key].Raw != value.Raw {
			return false
		}
	}
	return selector.IsObject()
}

func (c *cluster) selected(selector gjson.Result) (pods []*pod) {
	for _, p := range c.pods {
		if matches(selector, p.labels) {
			pods = append(pods, p)
		}
	}
	return pods
}

// endpoints returns the addresses behind a Service's port.
func (c *cluster) endpoints(service gjson.Result, port string) (addresses []string) {
	c.t.Helper()
	target := service.Get(`spec.ports.#(name=="` + port + `").targetPort`).Str
	for _, p := range c.selected(service.Get("spec.selector")) {
		if p.addresses[target] == "" {
			c.t.Fatalf("%s leads %s to %s, which has no port %q", service.Get("metadata.name"), port, p.name, target)
		}
		addresses = append(addresses, p.addresses[target])
	}
	if addresses == nil {
		c.t.Fatalf("%s leads to no pod", service.Get("metadata.name"))
	}
	return addresses
}

// call sends a GET, or a POST of JSON if there is a body. The status is 0 without an answer.
func (c *cluster) call(url, host, token string, body []byte) (int, string) {
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, url, bytes.NewReader(body))
	check(c.t, err)
	if request.Host = host; body != nil {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "application/json")
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// awaitProbe waits until a probe of each pod gets this status.
func (c *cluster) awaitProbe(probe string, want int) {
	c.t.Helper()
	for _, p := range c.pods {
		get := p.container.Get(probe + ".httpGet")
		url := strings.ToLower(get.Get("scheme").Str) + "://" + p.addresses[get.Get("port").Str] + get.Get("path").Str
		apptest.Eventually(c.t, func() error {
			if status, body := c.call(url, "", "", nil); status != want {
				return fmt.Errorf("the %s of %s gets %d %s, want %d", probe, p.name, status, body, want)
			}
			return nil
		})
	}
}
