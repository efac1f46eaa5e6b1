package message

import (
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// fromArguments picks the argument that is likeliest to be the message.
func (u unwrapper) fromArguments(arguments []literal.Value, depth int) Said {
	const mostArguments = 32
	var best Said
	bestRank, candidates := 0, 0
	for _, argument := range arguments[:min(len(arguments), mostArguments)] {
		said, ok := u.unwrap(argument, argument.Kind == literal.Object, depth+1)
		if !ok || said.Blank() || IsPrinted(said.Text) && !u.wasSeenWhole(said.Text) {
			continue
		}
		rank := u.rank(argument, said)
		if rank > history {
			candidates++
		}
		if rank > bestRank || rank == bestRank && rank > 0 && len(said.Text) > len(best.Text) {
			best, bestRank = said, rank
		}
	}
	// With a model call to fall back on, a bare guess is not worth making.
	best.Weak = best.Guessed || bestRank <= guessed && len(arguments) > 1
	best.Guessed = best.Guessed || bestRank <= guessed && candidates > 1 || bestRank == history && len(arguments) > 1
	return best
}

// The ranks of an argument that holds earlier messages, and of the best that
// nothing speaks for but its looks.
const history, guessed = 1, 3

func (u unwrapper) rank(argument literal.Value, said Said) int {
	keys, key := textKeys[u.role], strings.ToLower(argument.Key)
	_, _, since := said.From.Split()
	isHistory := len(since) > 0 || strings.Contains(key, "history")
	switch {
	case said.Resumes, slices.Contains(keys.telling, argument.Key):
		return 9
	case key == "self" || key == "id" || strings.HasSuffix(key, "_id") || strings.HasSuffix(argument.Key, "Id") || strings.Contains(key, "system"):
		return 0
	case isHistory:
		return history
	case slices.Contains(u.seen, said.Text):
		return 8
	case slices.Contains(keys.common, argument.Key):
		return 7
	case slices.Contains(u.ids, said.Text):
		return history
	case !said.From.Empty() || AreParts(argument):
		return 6
	case slices.ContainsFunc(u.seen, func(seen string) bool { return strings.HasSuffix(strings.TrimSpace(seen), said.Text) }):
		return 5
	case u.wasSeenWhole(said.Text):
		return 4
	case strings.Contains(said.Text, " "):
		return guessed
	}
	return guessed - 1
}
