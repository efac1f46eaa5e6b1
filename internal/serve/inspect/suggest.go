package inspect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/grouping"
)

// Suggestion is an attribute that looks like what some of a service's traces lack.
type Suggestion struct {
	Service string `json:"service"`
	// Setting is the key under attributes in the config: conversation_id, input or output.
	Setting string `json:"setting"`
	Path    string `json:"path"`
	// Traces counts those that have it, among the ones that lack something.
	Traces  int    `json:"traces"`
	Example string `json:"example"`
}

// lacking is what the traces of one service have in common, where their turns
// are doubtful or there are none.
type lacking struct {
	traces, noTurn, noInput, noOutput, noID int
	paths                                   map[string]*pathTally
}

type pathTally struct {
	path, example            string
	traces, texts, questions int
	length                   int
	distinct                 map[uint64]bool
	// sound is above zero for a name like an input's, and below for an output's.
	sound        int
	soundsLikeID bool
}

// mostPaths bounds the tally of a service whose JSON has data for its keys.
const mostPaths = 2000

var seed = maphash.MakeSeed()

func (l *lacking) add(trace grouping.Inspection) {
	count := func(counter *int, applies bool) {
		if applies {
			*counter++
		}
	}
	l.traces++
	count(&l.noTurn, trace.NoTurn != "")
	count(&l.noInput, trace.LacksInput)
	count(&l.noOutput, trace.LacksOutput)
	count(&l.noID, trace.LacksID)
	met := map[string]bool{}
	for _, c := range trace.Candidates {
		if met[c.Path] || l.paths[c.Path] == nil && len(l.paths) >= mostPaths {
			continue
		}
		met[c.Path] = true
		p := cmp.Or(l.paths[c.Path], &pathTally{path: c.Path, distinct: map[uint64]bool{}})
		l.paths[c.Path] = p
		p.traces, p.length, p.soundsLikeID = p.traces+1, p.length+len(c.Value), c.SoundsLikeID
		if p.distinct[maphash.String(seed, c.Value)] = true; p.example == "" || c.IsText && p.texts == 0 {
			p.example = fmt.Sprintf("%.60s", c.Value)
		}
		count(&p.texts, c.IsText)
		count(&p.questions, strings.HasSuffix(c.Value, "?") || strings.HasSuffix(c.Value, "？"))
		if c.SoundsLikeInput {
			p.sound = 1
		} else if c.SoundsLikeOutput {
			p.sound = -1
		}
	}
}

// texts returns the paths that hold a different text in most traces, from the
// likeliest input to the likeliest output: people ask, and write less than a bot.
func (l *lacking) texts() []*pathTally {
	texts := slices.DeleteFunc(slices.Collect(maps.Values(l.paths)), func(p *pathTally) bool {
		return p.texts*2 < p.traces || len(p.distinct) == 1 && p.traces > 2
	})
	most := 0
	for _, p := range texts {
		most = max(most, p.traces)
	}
	texts = slices.DeleteFunc(texts, func(p *pathTally) bool { return p.traces*2 <= most })
	slices.SortFunc(texts, func(a, b *pathTally) int {
		return cmp.Or(b.sound-a.sound, b.questions*a.traces-a.questions*b.traces, a.length/a.traces-b.length/b.traces, strings.Compare(a.path, b.path))
	})
	return texts
}

// id returns the path whose values best divide the traces into conversations:
// some traces share one, but not all.
func (l *lacking) id() (best *pathTally) {
	rank := func(p *pathTally) int {
		repeats, varies := len(p.distinct) < p.traces, len(p.distinct) > 1
		switch {
		case p.texts > 0 || !repeats && p.traces > 1:
			return 0
		case p.soundsLikeID && varies:
			return 3
		case p.soundsLikeID:
			return 1
		case varies && len(p.example) > 3 && strings.ContainsAny(p.example, "0123456789"):
			return 2
		}
		return 0
	}
	for _, path := range slices.Sorted(maps.Keys(l.paths)) {
		if p := l.paths[path]; rank(p) > 0 && (best == nil || cmp.Or(rank(p)-rank(best), p.traces-best.traces, len(p.distinct)-len(best.distinct)) > 0) {
			best = p
		}
	}
	return best
}

func (l *lacking) suggest(service string) (found []Suggestion) {
	add := func(setting string, p *pathTally) {
		found = append(found, Suggestion{service, setting, p.path, p.traces, p.example})
	}
	texts := l.texts()
	// Spans that give no turn are a chat's only if they have both its sides.
	if l.noTurn == l.traces && len(texts) < 2 {
		return nil
	}
	if len(texts) > 0 {
		input, output := texts[0], texts[len(texts)-1]
		if l.noInput > 0 && input.sound >= 0 && (input != output || input.sound > 0 || l.noOutput == 0) {
			add("input", input)
		}
		if l.noOutput > 0 && output.sound <= 0 && (input != output || output.sound < 0 || l.noInput == 0) {
			add("output", output)
		}
	}
	if id := l.id(); id != nil && l.noID > 0 {
		add("conversation_id", id)
	}
	return found
}

// configFor writes the config's attributes with the suggestions added to what it has.
func configFor(keys grouping.Keys, suggestions []Suggestion) string {
	if len(suggestions) == 0 {
		return ""
	}
	block := "attributes:\n"
	settings := map[string][]string{"conversation_id": keys.ConversationID, "input": keys.Input, "output": keys.Output}
	for _, setting := range slices.Sorted(maps.Keys(settings)) {
		paths := slices.Clone(settings[setting])
		for _, s := range suggestions {
			if s.Setting == setting && !slices.Contains(paths, s.Path) {
				paths = append(paths, s.Path)
			}
		}
		if len(paths) > 0 {
			list, _ := json.Marshal(paths) // JSON is YAML, and keeps any name a name
			block += fmt.Sprintf("  %s: %s\n", setting, strings.ReplaceAll(string(list), "${", "$${"))
		}
	}
	return block
}
