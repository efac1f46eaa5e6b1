package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/app"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func init() {
	command("erase", "Remove conversations or users: their spans, turns, scores and pending work.", &eraseCommand{})
}

type eraseCommand struct {
	output
	Conversation []string `placeholder:"ID" sep:"none" env:"-" help:"A conversation to erase. Its id stays erased. May be repeated."`
	User         []string `placeholder:"ID" sep:"none" env:"-" help:"A user to erase, with each conversation they spoke in. May be repeated."`
	Author       []string `placeholder:"NAME" sep:"none" env:"-" help:"An author of labels, whose name and comments go. Their answers stay. May be repeated."`
	Project      string   `default:"default" env:"-" help:"The project they are in."`
	DryRun       bool     `env:"-" help:"Change nothing; count what would go."`
}

func (cmd *eraseCommand) Run(ctx context.Context, g *globals) error {
	ids, erase := slices.Concat(cmd.Conversation, cmd.User), cmd.erase
	if len(cmd.Author) > 0 {
		if len(ids) > 0 {
			return errors.New("give --author without --conversation and --user")
		}
		ids, erase = cmd.Author, cmd.eraseAuthors
	}
	if len(ids) == 0 || slices.ContainsFunc(ids, func(id string) bool { return strings.TrimSpace(id) == "" }) {
		return errors.New("give --conversation or --user (or --author), with an id that is not blank")
	}
	c, err := g.load()
	if err != nil {
		return err
	}
	c.DryRun = cmd.DryRun
	err = g.withPipeline(ctx, c, func(pipeline *app.Pipeline) error { return erase(ctx, pipeline, ids) })
	if err == nil && cmd.DryRun {
		fmt.Fprintln(os.Stderr, "Nothing was changed.")
	}
	return err
}

// erase takes the conversations' ids followed by the users'.
func (cmd *eraseCommand) erase(ctx context.Context, pipeline *app.Pipeline, ids []string) (err error) {
	rows := cmd.table("kind", "id", "conversations", "spans", "turns", "scores")
	defer func() { err = errors.Join(err, rows.Flush()) }()
	for i, id := range ids {
		kind, hint := "conversation", "check the id and --project"
		request := erasure.Request{Project: cmd.Project, ConversationID: id, DryRun: cmd.DryRun}
		if i >= len(cmd.Conversation) {
			kind, hint = "user", hint+", and give the server's --config if it redacts"
			request.UserID, request.ConversationID = id, ""
		}
		erased, err := pipeline.Erase(ctx, request)
		if err != nil {
			return fmt.Errorf("%s %q is not wholly erased; run this again: %w", kind, id, err)
		}
		if erased == (storage.Erased{}) {
			fmt.Fprintf(os.Stderr, "nothing was stored of %s %q in project %q: %s\n", kind, id, cmd.Project, hint)
		}
		if erased.Shared > 0 {
			fmt.Fprintf(os.Stderr, "user %q spoke under %s shared by many users: only their own turns go, with copies of their text in %d other spans and turns\n",
				id, counted(int(erased.Shared), "conversation id"), erased.Copies)
		}
		if err := rows.Row(kind, id, erased.Conversations, erased.Spans, erased.Turns, erased.Scores); err != nil {
			return err
		}
	}
	return nil
}

func (cmd *eraseCommand) eraseAuthors(ctx context.Context, pipeline *app.Pipeline, names []string) (err error) {
	rows := cmd.table("author", "labels", "review_items")
	defer func() { err = errors.Join(err, rows.Flush()) }()
	for _, name := range names {
		labels, items, err := pipeline.EraseAuthor(ctx, cmd.Project, strings.TrimSpace(name), cmd.DryRun)
		if err != nil {
			return fmt.Errorf("author %q is not wholly erased; run this again: %w", name, err)
		}
		if labels+items == 0 {
			fmt.Fprintf(os.Stderr, "nothing was stored of author %q in project %q: check the name and --project, and give the server's --config if it redacts\n", name, cmd.Project)
		}
		if err := rows.Row(name, labels, items); err != nil {
			return err
		}
	}
	return nil
}
