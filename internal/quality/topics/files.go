package topics

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
)

// Placed is the topic of a conversation of a file.
type Placed struct {
	App, Topic, Name string
}

// Find returns the topic of each conversation, with no database. Each app has its own topics.
func (f *Finder) Find(ctx context.Context, all []Conversation) ([]Placed, error) {
	placed, byApp := make([]Placed, len(all)), map[string][]int{}
	for i, c := range all {
		if placed[i] = (Placed{c.App, Other, Other}); c.Said != "" {
			byApp[c.App] = append(byApp[c.App], i)
		}
	}
	if len(byApp) == 0 {
		f.Logger.Warn("no user said anything beyond a greeting, so there are no topics")
	}
	lastNumber := 0
	for _, app := range slices.Sorted(maps.Keys(byApp)) {
		places := byApp[app]
		// Whoever gives a number has judged that there are enough.
		if needs := cmp.Or(f.Count, Needed); len(places) < needs {
			f.Logger.Warn("too few conversations to find topics in", "app", app, "has", len(places), "needs", needs)
			continue
		}
		// A file is often in order of time or subject, so the sample is drawn from all of it.
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(places), func(i, j int) { places[i], places[j] = places[j], places[i] })
		own := make([]Conversation, len(places))
		for i, place := range places {
			own[i] = all[place]
		}
		if err := f.embed(ctx, own); err != nil {
			return nil, err
		}
		sample := own[:min(len(own), sampleSize)]
		model := fitting{count: f.Count, embedder: f.embedder(), lastNumber: lastNumber}.fit(sample)
		lastNumber += len(model.Numbers)
		d := describe(model, sample)
		f.askNames(ctx, d)
		for i, place := range places {
			if number, _ := model.place(&own[i], model.Embedder); number != 0 {
				placed[place] = Placed{app, id(number), cmp.Or(d.topics[slices.Index(model.Numbers, number)].name, id(number))}
			}
		}
	}
	return placed, ctx.Err()
}
