package grouping

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/storable"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/language"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

var (
	environmentKeys = []string{"deployment.environment.name", "deployment.environment", "langfuse.environment"}
	// The model that was asked for comes first, since its name outlasts the provider's snapshots.
	modelKeys = []string{
		"gen_ai.request.model", "llm.model_name", "ai.model.id", "langfuse.observation.model.name", "mlflow.llm.model",
		"langsmith.metadata.ls_model_name", "gen_ai.response.model", "ai.response.model", "ai.observability.cost.model",
	}
)

// dimensions returns the turn's pairs. The configured attributes come before the built-in ones.
func (a *assembly) dimensions(turn *conversation.Turn, configured map[string]string) (pairs []string) {
	// A repair here must not flag the turn, or a new dimension would revise it.
	var repairer storable.Repairer
	add := func(name, value string) bool {
		if value = strings.TrimSpace(value); value != "" {
			pairs = append(pairs, dimension.Pair(name, repairer.Text(value)))
		}
		return value != ""
	}
	found := map[string]bool{}
	for name, path := range configured {
		found[name] = add(name, a.attribute(func(attributes pcommon.Map) literal.Value { return step.LookupPath(attributes, path) }))
	}
	if !found[dimension.Environment] {
		add(dimension.Environment, a.attribute(func(attributes pcommon.Map) literal.Value { return step.Lookup(attributes, environmentKeys...) }))
	}
	model := func(attributes pcommon.Map) literal.Value { return step.Lookup(attributes, modelKeys...) }
	if last := a.last(); !found[dimension.Model] && (last == nil || !add(dimension.Model, factText(model(last.Attributes()), last.Attributes()))) {
		add(dimension.Model, a.attribute(model))
	}
	if !found[dimension.Language] {
		add(dimension.Language, language.Detect(turn.Input))
	}
	for _, call := range turn.ToolCalls {
		if add(dimension.Tool, call.Name) && call.Error != "" {
			add(dimension.FailedTool, call.Name)
		}
	}
	slices.Sort(pairs)
	return pairs
}

// attribute looks at the root, at the turn's other spans, at the spans above it, and last at their resources.
func (a *assembly) attribute(lookup func(pcommon.Map) literal.Value) string {
	spans := append([]*node{a.root}, a.members...)
	for above := a.root.parent; above != nil; above = above.parent {
		spans = append(spans, above)
	}
	for _, n := range spans {
		if text := factText(lookup(n.Attributes()), n.Attributes()); text != "" {
			return text
		}
	}
	for i, n := range spans {
		if attributes := n.Resource.Attributes(); i == 0 || n.Resource != spans[i-1].Resource {
			if text := factText(lookup(attributes), attributes); text != "" {
				return text
			}
		}
	}
	return ""
}
