package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/app"
	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/files/score"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/topics"
)

func init() {
	command("topics", "List what users come for, and where most of it fails.", &topicsCommand{})
}

type topicsCommand struct {
	output
	Files  []string `arg:"" optional:"" name:"file" env:"-" help:"Transcripts or traces to find topics in, with no database; - is standard input."`
	Topics *int     `env:"-" placeholder:"N" help:"The number of topics of each app. Without it, the data decides. Stored topics are refitted."`

	Refit   bool              `env:"-" help:"Refit the stored topics now."`
	Rename  map[string]string `env:"-" mapsep:"none" placeholder:"ID=NAME" help:"Name a stored topic. An empty name goes back to the one that was found."`
	Merge   map[string]string `env:"-" mapsep:"none" placeholder:"ID=INTO" help:"Merge a stored topic into another. An empty INTO undoes that."`
	Project string            `default:"default" placeholder:"NAME" help:"The project (default)."`
	App     string            `env:"-" placeholder:"NAME" help:"Only this app's stored topics."`
	Since   string            `env:"-" placeholder:"WHEN" help:"Count stored conversations from this start: 2026-01-31, or 36h or 7d ago."`
	Until   string            `env:"-" placeholder:"WHEN" help:"Count them up to this start."`
}

func (cmd *topicsCommand) Run(ctx context.Context, g *globals) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	if n := cmd.Topics; n != nil && (*n < 1 || *n > config.MostTopics) {
		return fmt.Errorf("--topics must be from 1 to %d", config.MostTopics)
	}
	config.Override(c, "topics.count", &c.Topics.Count, cmd.Topics)
	if len(cmd.Files) > 0 {
		if cmd.Refit || len(cmd.Rename)+len(cmd.Merge) > 0 || cmd.App+cmd.Since+cmd.Until != "" {
			return errors.New("--refit, --rename, --merge, --app, --since and --until are for stored topics: give them without files")
		}
		return cmd.ofFiles(ctx, g, c)
	}
	f := filter.Filter{App: cmd.App, From: cmd.Since, To: cmd.Until}
	if err := f.Check(); err != nil {
		return err
	}
	return g.withPipeline(ctx, c, func(p *app.Pipeline) error {
		if err := cmd.change(ctx, p); err != nil {
			return err
		}
		var listing *topics.Listing
		err := readPatiently(ctx, p.Topics.Pool, cmd.Project, func(tx db.Reader) (err error) {
			listing, err = topics.List(ctx, tx, f, c.Topics.Count)
			return err
		})
		if err != nil {
			return err
		}
		return cmd.print(listing)
	})
}

func (cmd *topicsCommand) change(ctx context.Context, p *app.Pipeline) error {
	for _, id := range slices.Sorted(maps.Keys(cmd.Rename)) {
		if err := p.TopicEditor().Apply(ctx, cmd.Project, id, topics.Edit{Name: new(cmd.Rename[id])}); err != nil {
			return fmt.Errorf("--rename: %w", err)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(cmd.Merge)) {
		if err := p.TopicEditor().Apply(ctx, cmd.Project, id, topics.Edit{MergedInto: new(cmd.Merge[id])}); err != nil {
			return fmt.Errorf("--merge: %w", err)
		}
	}
	if cmd.Refit || cmd.Topics != nil {
		return p.Topics.Refit(ctx, cmd.Project, cmd.App)
	}
	return p.Topics.FitFirst(ctx, cmd.Project, cmd.App)
}

func (cmd *topicsCommand) print(l *topics.Listing) (err error) {
	for _, w := range l.Waiting {
		fmt.Fprintf(os.Stderr, "App %.200q has no topics yet: it has %s, and needs %d that go beyond a greeting.\n", w.App, counted(w.Has, "conversation"), l.Needed)
	}
	if len(l.Waiting)+len(l.Topics) == 0 {
		fmt.Fprintf(os.Stderr, "No closed conversation of project %s matches. An app needs %d conversations to have topics.\n", cmd.Project, l.Needed)
	}
	if cmd.Format == "json" {
		out := json.NewEncoder(os.Stdout)
		for _, t := range l.Topics {
			err = cmp.Or(err, out.Encode(t))
		}
		return err
	}
	rows := cmd.table("topic", "name", "app", "conversations", "share", "trend", "failing", "fails_most")
	for _, t := range l.Topics {
		var most any
		if len(t.Rates) > 0 {
			if r := slices.MaxFunc(t.Rates, func(a, b topics.Rate) int { return cmp.Compare(a.Low, b.Low) }); r.Rate > 0 {
				most = fmt.Sprintf("%s %.0f%% (%.0f to %.0f)", r.Name, 100*r.Rate, 100*r.Low, 100*r.High)
			}
		}
		err = cmp.Or(err, rows.Row(t.ID, t.Name, t.App, t.Conversations, rounded(&t.Share), t.Trend.Direction, t.Failing, most))
	}
	return cmp.Or(err, rows.Flush())
}

func (cmd *topicsCommand) ofFiles(ctx context.Context, g *globals, c *config.Config) error {
	if err := c.Validate(); err != nil {
		return err
	}
	suite, err := c.Suite(nil)
	if err != nil {
		return err
	}
	redactor, err := c.Redactor(nil)
	if err != nil {
		return err
	}
	var all []topics.Conversation
	faults := 0
	for read, fault := range score.Files(cmd.Files, c.Grouping()) {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case fault != nil:
			faults++
			fmt.Fprintln(os.Stderr, table.Printable(fault.Error()))
		case !read.Loose:
			all = append(all, topics.Of(redactor.Batch(read.Batch)))
		}
	}
	if len(all)+faults == 0 {
		return errors.New("the input holds no conversation; spans need a conversation id to have a topic")
	}
	placed, err := new(app.TopicFinder(c, suite, g.logger())).Find(ctx, all)
	if err != nil {
		return err
	}
	if cmd.Format == "table" {
		err = cmd.summarise(placed)
	} else {
		rows := cmd.table("conversation_id", "topic", "name")
		for i, p := range placed {
			err = cmp.Or(err, rows.Row(all[i].ID, p.Topic, p.Name))
		}
		err = cmp.Or(err, rows.Flush())
	}
	if err == nil && faults > 0 {
		return errors.New(counted(faults, "part") + " of the input could not be read")
	}
	return err
}

func (cmd *topicsCommand) summarise(placed []topics.Placed) (err error) {
	sizes, ofApp := map[topics.Placed]int{}, map[string]int{}
	for _, p := range placed {
		sizes[p]++
		ofApp[p.App]++
	}
	rows := cmd.table("topic", "name", "app", "conversations", "share")
	for _, p := range slices.SortedFunc(maps.Keys(sizes), func(a, b topics.Placed) int {
		return cmp.Or(cmp.Compare(a.App, b.App), sizes[b]-sizes[a], cmp.Compare(a.Topic, b.Topic))
	}) {
		err = cmp.Or(err, rows.Row(p.Topic, p.Name, p.App, sizes[p], rounded(new(float64(sizes[p])/float64(ofApp[p.App])))))
	}
	return cmp.Or(err, rows.Flush())
}
