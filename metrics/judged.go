package metrics

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/selector"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

//go:embed prompts/*.txt
var prompts embed.FS

// judgeProtocol is part of every judged metric's version. Raise it when the way
// that code lays out prompts, or reads answers, changes scores.
const judgeProtocol = "1"

// The lengths asked of a judge. They keep a window's answer within the usual output limit.
const (
	quoteShape  = shape.Text(200)
	reasonShape = shape.Text(400)
	itemShape   = shape.Text(200)
)

// judgedParams are the keys that every judged metric takes.
type judgedParams struct {
	Judge           string  `json:"judge" version:"-" doc:"the judge to ask"`
	Model           string  `json:"model" version:"-" doc:"a model other than the judge's own"`
	Temperature     float64 `json:"temperature" min:"0" max:"2" doc:"sampling temperature"`
	ReasoningEffort string  `json:"reasoning_effort" doc:"for reasoning models, such as low or high"`
	IncludeReason   bool    `json:"include_reason" doc:"have the judge explain each verdict"`
	Instructions    string  `json:"instructions" doc:"further rubric text"`
}

var judgedDefaults = judgedParams{Judge: "default", IncludeReason: true}

func (p judgedParams) judged() judgedParams { return p }

// judging is how a judged metric scores: by putting questions to the judge.
type judging func(context.Context, *judgeRun, subject) (conversation.Result, error)

// withJudge makes a definition's Build from a function that writes the rubric and picks the formula.
func withJudge[P interface{ judged() judgedParams }](build func(P, *judgedMetric) (judging, error)) func(P, *setup) (scorer, error) {
	return func(p P, s *setup) (scorer, error) {
		jm := &judgedMetric{setup: s, judgedParams: p.judged(), itemScale: quarters}
		jm.preamble = jm.prompt("preamble")
		var err error
		if jm.score, err = build(p, jm); err != nil {
			return nil, err
		}
		jm.addOwn("instructions", "Also", jm.Instructions)
		for _, key := range slices.Sorted(maps.Keys(jm.templates)) {
			if err := selector.CheckTemplate(s.Scope, jm.templates[key]); err != nil {
				return nil, &ParamError{key, err}
			}
			s.reads |= selector.Reads(selector.InTemplate(jm.templates[key]))
		}
		if err := jm.findJudge(); err != nil {
			return nil, err
		}
		s.judged = jm
		return func(ctx context.Context, sub subject) ([]conversation.Result, error) {
			run := &judgeRun{judgedMetric: jm, sheet: sub.sheet}
			result, err := jm.score(ctx, run, sub)
			run.record(&result, sub)
			return []conversation.Result{result}, err
		}, nil
	}
}

// judgedMetric is a judge with one metric's rubric. It does not change once the metric is built.
type judgedMetric struct {
	*setup
	judgedParams
	client   *judge.Client
	score    judging
	preamble string
	rubric   []string
	// bundling opens the rubrics of a shared call. It is empty unless the judge bundles.
	bundling string
	// itemScale is what items are rated on, and test the metric's own pass test, if it has one.
	itemScale shape.Number
	test      *passTest
	// templates holds the user's own parts of the rubric, by key.
	templates map[string]string
}

func (jm *judgedMetric) findJudge() error {
	name := jm.Judge
	if jm.client = jm.env.Judges[name]; jm.client == nil {
		if len(jm.env.Judges) > 0 {
			return paramErrorf("judge", "there is no judge %q; the judges are %s", name, strings.Join(slices.Sorted(maps.Keys(jm.env.Judges)), ", "))
		}
		if _, err := lookUp(jm.Type, modeHeuristic); err == nil {
			return paramErrorf("judge", "%s needs a judge, and none is configured; add one, or set mode: heuristic", jm.Type)
		}
		return paramErrorf("judge", "%s needs a judge, and none is configured", jm.Type)
	}
	jm.Info.Judge, jm.JudgeModel, jm.Remote = name, jm.model(), true
	jm.dependsOn(judgeProtocol, jm.model())
	if jm.client.Bundles() {
		jm.bundling = jm.prompt("bundle")
	}
	return nil
}

func (jm *judgedMetric) model() string { return cmp.Or(jm.Model, jm.client.Model()) }

// prompt returns an embedded prompt, and makes it part of the version.
func (jm *judgedMetric) prompt(name string) string {
	data, err := prompts.ReadFile("prompts/" + name + ".txt")
	if err != nil {
		panic(err)
	}
	// A checkout with CRLF line ends must give the same version.
	text := strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n"))
	jm.dependsOn(text)
	return text
}

// add appends embedded prompts to the rubric.
func (jm *judgedMetric) add(names ...string) {
	for _, name := range names {
		jm.rubric = append(jm.rubric, jm.prompt(name))
	}
}

// addOwn appends a parameter's text to the rubric, if it has any. It may hold selectors.
func (jm *judgedMetric) addOwn(key, heading, text string) {
	if transcript.Blank(text) {
		return
	}
	if jm.templates == nil {
		jm.templates = map[string]string{}
	}
	jm.templates[key] += text + "\n"
	jm.rubric = append(jm.rubric, heading+":\n"+strings.TrimSpace(text))
}

// refuse returns an error if the spec sets a key that would have no effect.
func (jm *judgedMetric) refuse(because string, keys ...string) error {
	for _, key := range keys {
		if jm.spec[key] != nil {
			return paramErrorf(key, "has no effect with %s", because)
		}
	}
	return nil
}

// evidence appends the fields that come before a decision.
func (jm *judgedMetric) evidence(o shape.Object) shape.Object {
	o = o.With("quote", quoteShape)
	if jm.IncludeReason {
		o = o.With("reason", reasonShape)
	}
	return o
}

// texts is a list parameter that may be written as one text.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	var list []string
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	err := json.Unmarshal(data, &list)
	*t = slices.DeleteFunc(list, transcript.Blank)
	return err
}

// numbered writes a list with a number before each entry.
func numbered(list []string) string {
	if len(list) == 1 {
		return list[0]
	}
	var out strings.Builder
	for i, entry := range list {
		fmt.Fprintf(&out, "%d. %s\n", i+1, entry)
	}
	return strings.TrimSpace(out.String())
}
