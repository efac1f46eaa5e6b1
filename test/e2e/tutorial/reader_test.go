package tutorial

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// reader does what the page says. All its terminals write to one screen.
type reader struct {
	t      *testing.T
	folder string
	env    []string
	screen *os.File
	// shown is where the screen ended when the last command began.
	shown int

	stopServer func()
	web        string
	db         *apptest.DB
}

func newReader(t *testing.T) *reader {
	screen, err := os.OpenFile(apptest.File(t, "screen", ""), os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	r := &reader{t: t, folder: t.TempDir(), screen: screen}
	r.env = append(apptest.Environment(), "EVALUATOR_GRPC=127.0.0.1:0", "EVALUATOR_HTTP=127.0.0.1:0", "EVALUATOR_WEB=127.0.0.1:0")
	t.Cleanup(func() {
		if _ = screen.Close(); t.Failed() {
			t.Logf("the screen:\n%s", r.output(0))
		}
	})
	return r
}

var codeBlock = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")

// follow takes the page's blocks of code in order.
func (r *reader) follow(page string) {
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		switch language, code := block[1], block[2]; language {
		case "sh":
			r.enter(code)
		case "python", "yaml":
			r.save(code)
		case "text":
			r.expect(code)
		default:
			r.t.Fatalf("what does a reader do with this?\n%s", block[0])
		}
	}
}

// save writes the file that the first line names. Other code goes into the config: under metrics if it is indented, or else at the end.
func (r *reader) save(code string) {
	name := "evaluator.yaml"
	if rest, ok := strings.CutPrefix(code, "# "); ok {
		name, _, _ = strings.Cut(rest, "\n")
	} else if config := read(r.t, filepath.Join(r.folder, name)); strings.HasPrefix(code, " ") {
		code = strings.Replace(config, "metrics:\n", "metrics:\n"+code, 1)
	} else {
		code = config + code
	}
	must(r.t, os.WriteFile(filepath.Join(r.folder, name), []byte(code), 0o600))
}

func (r *reader) enter(commands string) {
	r.t.Logf("$ %s", commands)
	if r.db != nil { // the page has the reader wait for what was sent
		r.db.AwaitGrouped()
		r.db.Await(`SELECT count(*) FROM eval.conversations WHERE closed_by IS NULL`, "0")
	}
	r.shown = len(r.output(0))
	switch {
	case strings.Contains(commands, " serve "):
		r.serve(commands)
	case strings.Contains(commands, " hook.py"):
		r.leaveRunning(commands)
	default:
		must(r.t, r.shell(commands).Run())
	}
}

func (r *reader) shell(commands string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", strings.ReplaceAll(commands, "~/shop-bot", r.folder))
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.folder, r.env, r.screen, r.screen
	if strings.HasPrefix(commands, "go ") {
		cmd.Dir = apptest.Path("")
	}
	return cmd
}

// leaveRunning starts a command, and returns its Ctrl-C.
func (r *reader) leaveRunning(command string) (stop func()) {
	cmd := r.shell("exec " + command)
	must(r.t, cmd.Start())
	stop = func() {
		_ = cmd.Process.Signal(os.Interrupt) // it may have been stopped already
		_ = cmd.Wait()
	}
	r.t.Cleanup(stop)
	return stop
}

var ready = regexp.MustCompile(`msg=ready .* http=(\S+) web=(\S+) `)

func (r *reader) serve(command string) {
	if r.stopServer != nil {
		r.stopServer()
	}
	r.stopServer = r.leaveRunning(command)
	addresses := r.await(ready)
	r.env, r.web = append(r.env, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+addresses[1]), "http://"+addresses[2]

	ask := r.shell("./collector-evaluator sql --config evaluator.yaml --url")
	ask.Stdout = nil
	url, err := ask.Output()
	must(r.t, err)
	r.db = apptest.Connect(r.t, strings.TrimSpace(string(url)))
}

// expect waits for these lines, in this order. Others may come between, columns may be of any width, and … is any text.
func (r *reader) expect(lines string) {
	var patterns []string
	for line := range strings.Lines(lines) {
		words := strings.Join(strings.Fields(regexp.QuoteMeta(line)), " +")
		patterns = append(patterns, "^"+strings.NewReplacer(" +…", "( .*)?", "…", ".*").Replace(words)+" *$")
	}
	r.await(regexp.MustCompile("(?m)" + strings.Join(patterns, `[\s\S]*`)))
}

func (r *reader) await(pattern *regexp.Regexp) (match []string) {
	apptest.Eventually(r.t, func() error {
		if match = pattern.FindStringSubmatch(r.output(r.shown)); match == nil {
			return fmt.Errorf("the screen does not show %s", pattern)
		}
		return nil
	})
	return match
}

func (r *reader) output(from int) string { return read(r.t, r.screen.Name())[from:] }

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
