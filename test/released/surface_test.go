package released

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func TestEveryReleasedNameStillExists(t *testing.T) {
	t.Parallel()
	present := surface(t)
	for _, name := range lines(read(t, "surface.txt")) {
		if !slices.Contains(present, name) {
			t.Errorf("gone since the release: %s", name)
		}
	}
}

func TestRecordSurface(t *testing.T) {
	onlyWhenRecording(t)
	write(t, "surface.txt", surface(t)...)
}

// surface lists the names that users depend on, as the program itself gives them.
func surface(t *testing.T) []string {
	// Some Prometheus metrics exist only with a judge that has a budget.
	s := apptest.Serve(t, apptest.Options{Config: fmt.Sprintf(
		"judges: {default: {model: fake, base_url: %q, budget: {daily_tokens: 1000}}}", judgetest.Start(t, judgetest.Agreeable).URL)})
	names := slices.Concat(commands(t), configKeys(t, "", "%s"), metricTypes(t), prometheusMetrics(s), s.Rows(`
		SELECT format('column %s %s %s', c.oid::regclass, attname, format_type(atttypid, atttypmod))
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid WHERE relnamespace = 'eval'::regnamespace AND attnum > 0`))
	slices.Sort(names)
	return slices.Compact(names)
}

var (
	commandInHelp = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*)  `)
	flagInHelp    = regexp.MustCompile(`(?m)^  (?:-\w,|   ) (--[a-z-]+)|\(\$(EVALUATOR_\w+)\)`)
)

func commands(t *testing.T) (names []string) {
	for _, command := range commandInHelp.FindAllStringSubmatch(succeeded(t, apptest.Run(t, "--help")), -1) {
		names = append(names, "command "+command[1])
		var flag string
		for _, found := range flagInHelp.FindAllStringSubmatch(succeeded(t, apptest.Run(t, command[1], "--help")), -1) {
			if found[1] != "" {
				flag = command[1] + " " + found[1]
				names = append(names, "flag "+flag)
			} else {
				names = append(names, "variable "+flag+" "+found[2])
			}
		}
	}
	return names
}

// configKeys lists the keys of a section and all below them, from what check says of
// an unknown key. The frame is a config with %s in the section's place.
func configKeys(t *testing.T, path, frame string) (names []string) {
	keys := knownKeys(t, fmt.Sprintf(frame, "{unknown: 1}"))[path+"unknown"]
	for _, key := range keys {
		names = append(names, "config "+path+key)
	}
	// A key may hold a section, sections by name, or a list of them.
	for step, shape := range map[string]string{".": "%s", ".NAME.": "{NAME: %s}", "[0].": "[%s]"} {
		var probes []string
		for _, key := range keys {
			probes = append(probes, key+": "+fmt.Sprintf(shape, "{unknown: 1}"))
		}
		sections := knownKeys(t, fmt.Sprintf(frame, "{"+strings.Join(probes, ", ")+"}"))
		for _, key := range keys {
			if sections[path+key+step+"unknown"] != nil {
				names = append(names, configKeys(t, path+key+step, fmt.Sprintf(frame, "{"+key+": "+shape+"}"))...)
			}
		}
	}
	return names
}

var unknownKey = regexp.MustCompile(`(\S+): unknown key; the keys here are (.*)`)

// knownKeys returns the keys that check offers in place of each unknown one.
func knownKeys(t *testing.T, config string) map[string][]string {
	keys := map[string][]string{}
	out := apptest.Run(t, "check", "--offline", "--config", apptest.File(t, "config.yaml", config))
	for _, found := range unknownKey.FindAllStringSubmatch(out.Stderr, -1) {
		keys[found[1]] = strings.Split(found[2], ", ")
	}
	return keys
}

func metricTypes(t *testing.T) (names []string) {
	for _, line := range lines(succeeded(t, apptest.Run(t, "metrics", "--format=json"))) {
		var entry struct {
			Type, Mode string
			Parameters []struct {
				Name    string
				Choices []string
			}
		}
		must(t, json.Unmarshal([]byte(line), &entry))
		metric := strings.TrimSpace("metric " + entry.Type + " " + entry.Mode)
		names = append(names, metric)
		for _, parameter := range entry.Parameters {
			names = append(names, metric+": "+parameter.Name)
			for _, choice := range parameter.Choices {
				names = append(names, metric+": "+parameter.Name+"="+choice)
			}
		}
	}
	return names
}

var (
	ownMetric = regexp.MustCompile(`^(?:# TYPE (evaluator_.*)|(evaluator_\w+)\{(.*)\})`)
	labelName = regexp.MustCompile(`(\w+)="`)
)

func prometheusMetrics(s *apptest.Server) (names []string) {
	_, body := s.Get("/metrics")
	for _, line := range lines(body) {
		found := ownMetric.FindStringSubmatch(line)
		if found == nil {
			continue
		}
		if found[1] != "" {
			names = append(names, "prometheus "+found[1])
		}
		for _, label := range labelName.FindAllStringSubmatch(found[3], -1) {
			names = append(names, "prometheus "+found[2]+" label "+label[1])
		}
	}
	return names
}
