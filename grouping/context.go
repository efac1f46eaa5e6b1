package grouping

import (
	"slices"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
)

// context lists the retrieved passages, less those that a reranker turned down.
// Of nested retrievers the outer counts, since it may have filtered or merged
// what the inner ones found.
func (a *assembly) context() []string {
	var passages []string
	var covered map[*node]bool
	unranked := 0 // where the passages begin that no reranker has seen
	for _, n := range a.members {
		if n.kind != step.Retriever && n.kind != step.Reranker || covered[n] {
			continue
		}
		c := n.read()
		if len(c.Documents) == 0 && (len(c.Candidates) == 0 || n.failure() != "") {
			continue
		}
		if n.kind == step.Reranker {
			passages = withoutCandidates(passages, unranked, c)
		}
		if passages = append(passages, c.Documents...); n.kind == step.Reranker {
			unranked = len(passages)
		}
		for i := 1; i < len(n.subtree); i++ {
			if covered == nil {
				covered = map[*node]bool{}
			}
			if inner := n.subtree[i]; covered[inner] {
				i += len(inner.subtree) - 1
			} else {
				covered[inner] = true
			}
		}
	}
	for i, passage := range passages {
		passages[i] = a.Text(passage)
	}
	return passages
}

// withoutCandidates drops what a reranker was given: the passages that it lists,
// or failing that all since the last reranker.
func withoutCandidates(passages []string, unranked int, reranker *step.Content) []string {
	if len(reranker.Candidates) == 0 {
		passages = passages[:min(unranked, len(passages))]
	}
	given := map[string]bool{}
	for _, passage := range slices.Concat(reranker.Candidates, reranker.Documents) {
		given[passage] = true
	}
	return slices.DeleteFunc(passages, func(passage string) bool { return given[passage] })
}
