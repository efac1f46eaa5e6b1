package selection

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// expression is a compiled when or sample, with what it reads.
type expression struct {
	program *vm.Program
	// names has an entry for each mention of a variable, and members for each that has a literal key.
	names   []string
	members []member
	metrics []metrics.Metric
}

type member struct{ of, key string }

func compileCondition(source string, scope conversation.Scope, suite []metrics.Metric) (*expression, error) {
	return compile(source, scope, suite, expr.AsBool())
}

func compileNumber(source string, scope conversation.Scope, suite []metrics.Metric) (*expression, error) {
	return compile(source, scope, suite, expr.AsFloat64())
}

func compile(source string, scope conversation.Scope, suite []metrics.Metric, result expr.Option) (*expression, error) {
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, firstLine(err)
	}
	e := &expression{}
	ast.Walk(&tree.Node, e)
	if scope == conversation.ScopeTurn && slices.Contains(e.names, "turn_count") {
		return nil, errors.New("turn_count belongs to conversation scope, and this metric scores each turn alone")
	}
	// Without now(), a retry or a backfill decides as the first attempt did.
	if e.program, err = expr.Compile(source, expr.Env(&facts{}), expr.DisableBuiltin("now"), result); err != nil {
		return nil, firstLine(err)
	}
	return e, e.findMetrics(scope, suite)
}

// Visit notes what the expression reads.
func (e *expression) Visit(node *ast.Node) {
	switch node := (*node).(type) {
	case *ast.IdentifierNode:
		e.names = append(e.names, node.Value)
	case *ast.MemberNode:
		of, named := node.Node.(*ast.IdentifierNode)
		if key, literal := node.Property.(*ast.StringNode); named && literal {
			e.members = append(e.members, member{of.Value, key.Value})
		}
	}
}

func (e *expression) reads(name string) bool {
	return slices.Contains(e.names, name) || slices.Contains(e.names, "$env")
}

func holdsResults(name string) bool {
	return name == "scores" || name == "passed" || name == "failed" || name == "doubt"
}

// findMetrics decides whose results the expression needs: those it names, or
// all that are at hand if it uses a whole map.
func (e *expression) findMetrics(scope conversation.Scope, suite []metrics.Metric) error {
	unnamed := 0
	for _, name := range e.names {
		if holdsResults(name) || name == "$env" {
			unnamed++
		}
	}
	for _, m := range e.members {
		// A metric's category is a dimension.
		i := slices.IndexFunc(suite, func(metric metrics.Metric) bool { return dimension.OfMetric(metric.Info().Name) == m.key })
		if m.of == "dimensions" && i >= 0 {
			m = member{"scores", suite[i].Info().Name}
			unnamed++
		}
		if !holdsResults(m.of) {
			continue
		}
		metric, err := readable(m, scope, suite)
		if err != nil {
			return err
		}
		e.metrics = append(e.metrics, metric)
		unnamed--
	}
	if unnamed > 0 {
		e.metrics = slices.DeleteFunc(slices.Clone(suite), func(m metrics.Metric) bool { return m.Info().Remote || m.Info().Scope != scope })
	}
	return nil
}

// readable returns the metric that m names, if its result is at hand when the rule is applied.
func readable(m member, scope conversation.Scope, suite []metrics.Metric) (metrics.Metric, error) {
	i := slices.IndexFunc(suite, func(metric metrics.Metric) bool { return metric.Info().Name == m.key })
	if i < 0 {
		i = slices.IndexFunc(suite, func(metric metrics.Metric) bool { return strings.HasPrefix(m.key, metric.Info().Name+".") })
	}
	if i < 0 {
		return nil, fmt.Errorf("no metric is named %q: add it to metrics", m.key)
	}
	switch info := suite[i].Info(); {
	case info.Remote:
		return nil, fmt.Errorf("%s waits on the network, so its result is not known in time: name a metric that needs no judge", info.Name)
	case info.Scope != scope:
		return nil, fmt.Errorf("%s has %s scope, and this metric sees only results of %s scope", info.Name, info.Scope, scope)
	case m.of == "doubt" && info.Type != "learned":
		return nil, fmt.Errorf("%s is no learned metric, so it has no doubt", info.Name)
	case m.of != "scores" && info.Threshold == nil && info.Type != "expression": // which may give verdicts of its own
		return nil, fmt.Errorf("%s has no threshold, so it never passes or fails: give it one, or compare scores[%q]", info.Name, info.Name)
	}
	return suite[i], nil
}

func (e *expression) run(f *facts) (any, error) {
	value, err := expr.Run(e.program, f)
	return value, firstLine(err)
}

// seen tells what a filter met, so that one that never matches can be put right.
// It leaves out ids and scores, which would make every reason different.
func (e *expression) seen(f *facts) string {
	var parts []string
	add := func(name string, value any) {
		if part := name + " = " + show(value); !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	for _, name := range e.names {
		switch name {
		case "project":
			add(name, f.Project)
		case "app":
			add(name, f.App)
		case "app_version":
			add(name, f.AppVersion)
		case "environment", "model", "language", "topic":
			add(name, f.Dimensions[name])
		}
	}
	for _, m := range e.members {
		switch m.of {
		case "attributes":
			add(fmt.Sprintf("attributes[%q]", m.key), f.Attributes[m.key])
		case "dimensions":
			add(fmt.Sprintf("dimensions[%q]", m.key), f.Dimensions[m.key])
		case "metadata":
			add(fmt.Sprintf("metadata[%q]", m.key), f.Metadata[m.key])
		}
	}
	if parts == nil {
		return ""
	}
	return " for " + strings.Join(parts, ", ")
}

// show writes a value briefly, as an expression would.
func show(value any) string {
	text, err := json.Marshal(value)
	switch {
	case value == nil:
		return "nil"
	case err != nil:
		return fmt.Sprintf("%.60s", fmt.Sprint(value))
	}
	return fmt.Sprintf("%.60s", text)
}

// firstLine drops the excerpt that expr draws under its errors.
func firstLine(err error) error {
	if err == nil {
		return nil
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Errorf("%.300s", line)
}
