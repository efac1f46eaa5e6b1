package history

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/running"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// guardJudged refuses to run without a judge a metric that the servers judge, or
// that has judged results among the selected. Forgetting --judge-model would do
// that. A nil selection is an import's, which goes by the servers where they have said.
func (r *Runner) guardJudged(ctx context.Context, suite []metrics.Metric, selection *storage.Selection) error {
	var unjudged, judged []string
	for _, metric := range suite {
		if info := metric.Info(); info.Judge == "" {
			unjudged = append(unjudged, info.Name)
		}
	}
	if r.ReplaceJudged || unjudged == nil {
		return nil
	}
	servers, err := running.Servers(ctx, inner.Of(r.Store))
	if err != nil {
		return err
	}
	why := "the servers score %s with a judge"
	judged = slices.DeleteFunc(slices.Clone(unjudged), func(name string) bool { return servers.Find(name).Judge == "" })
	if len(judged) == 0 && (selection != nil || servers == nil) {
		if why = "%s has results from a judge"; selection == nil {
			selection = &storage.Selection{}
		}
		judged, err = running.Judged(ctx, inner.Of(r.Store), r.Project, unjudged, selection.Since, selection.Until, selection.ConversationIDs)
	}
	if err != nil || len(judged) == 0 {
		return err
	}
	return fmt.Errorf(why+", and this command has none for that, so its results would supersede judged ones: "+
		"give it the server's --config, --judge-model and --judge-url, or add --replace-judged", strings.Join(judged, ", "))
}
