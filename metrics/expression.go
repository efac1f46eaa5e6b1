package metrics

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/selector"
)

type expressionParams struct {
	Expr string `json:"expr" required:"true" doc:"an Expr expression over the scope's selectors"`
	ownParams
}

func init() {
	define(definition[expressionParams]{
		Type: "expression", Summary: "The value of an expression of your own.",
		Scope: conversation.ScopeConversation, Algorithm: 1, Unanswered: true, Unbounded: true,
		Defaults: expressionParams{ownParams: ownDefaults},
		Build:    buildExpression,
	})
}

func buildExpression(p expressionParams, s *setup) (scorer, error) {
	s.Scope, s.Direction = p.Scope, p.Direction
	var mentioned identifiers
	// Without now(), a score depends on its subject alone.
	program, err := expr.Compile(p.Expr, expr.Env(selector.Types(p.Scope)), expr.DisableBuiltin("now"), expr.Patch(&mentioned))
	if err != nil {
		for _, name := range mentioned {
			if misplaced := selector.Misplaced(p.Scope, name); misplaced != nil {
				return nil, &ParamError{"expr", misplaced}
			}
		}
		return nil, &ParamError{"expr", err}
	}
	// A category outlasts the transcript, so it must not be the transcript.
	if name, bare := program.Node().(*ast.IdentifierNode); bare && name.Type().Kind() == reflect.String {
		return nil, paramErrorf("expr", "gives text of the conversation, which is neither a score nor a category")
	}
	// Only these are computed: writing out a transcript costs more than most expressions.
	used := where(selector.Names(p.Scope), func(name string) bool { return slices.Contains(mentioned, name) || slices.Contains(mentioned, "$env") })
	s.reads = selector.Reads(used)

	return func(_ context.Context, sub subject) ([]conversation.Result, error) {
		value, err := expr.Run(program, selector.Values(p.Scope, used, sub.Turns))
		if err != nil {
			return nil, fmt.Errorf("the expression failed: %w", err)
		}
		if text, ok := value.(string); ok {
			value = map[string]string{"category": text}
		}
		data, err := json.Marshal(value)
		if err != nil {
			return nil, fmt.Errorf("the expression's value is no score: %w", err)
		}
		results, err := readResults(data, s.Info)
		if err != nil {
			return nil, fmt.Errorf("the expression's value: %w", err)
		}
		return results, nil
	}, nil
}

// identifiers collects the names in an expression.
type identifiers []string

func (names *identifiers) Visit(node *ast.Node) {
	if identifier, ok := (*node).(*ast.IdentifierNode); ok {
		*names = append(*names, identifier.Value)
	}
}
