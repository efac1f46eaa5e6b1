package pages

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/demo"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

// mostSwitches bounds a row of links to batches or revisions, around the one shown.
const mostSwitches = 21

type conversationView struct {
	ID    string
	Batch pagedb.ThreadBatch
	// Revision is that of the turns shown, and 0 for a batch as it is while open.
	Revision int
	Earlier  bool
	// Scored is the revision that Scores are of.
	Scored             int
	Scores             []pill
	ScoredURL          string
	Awaited            []pagedb.Awaited
	Totals             pagedb.ThreadTotals
	Whole              pagedb.ThreadTotals
	BatchCount         int
	Batches, Revisions []link
	// Merged are the batches whose turns have all joined others since they were scored.
	Merged     []link
	Transcript transcript
	Labels     labelsView
	Dimensions []link
}

func (s *site) conversation(r *http.Request, read reader) (page, error) {
	ctx := r.Context()
	v := conversationView{ID: cmp.Or(r.PathValue("id"), r.FormValue("id"))}
	asked, err := revisionOf(r)
	if err != nil {
		return page{}, err
	}
	batches, err := read.ThreadBatches(ctx, v.ID)
	if err != nil {
		return page{}, err
	}
	if len(batches) == 0 {
		return page{}, v.explainAbsence(ctx, read)
	}
	if v.Batch, err = chooseBatch(r, read, batches); err != nil {
		return page{}, err
	}
	if asked > v.Batch.Revision {
		return page{}, notFound("This batch has %s, so there is no revision %d.", plural(v.Batch.Revision, "revision"), asked)
	}
	turns, err := v.readTurns(ctx, read, asked)
	if err != nil {
		return page{}, err
	}
	with, err := readEmphasis(r, read, append(subjectsOf(turns), record.SubjectRef{ID: v.Batch.ID, Revision: v.Scored}))
	if err != nil {
		return page{}, err
	}
	with.past = v.Earlier
	v.Scores, v.Awaited = pillsOf(with.scores, with.awaited)[v.Batch.ID], with.awaited
	v.ScoredURL = conversationURL(v.ID, "batch", v.Batch.BatchID, "revision", strconv.Itoa(v.Scored))
	v.Totals, v.Transcript = totalsOf(turns...), newTranscript(turns, with)
	if v.Labels, err = readLabels(ctx, read, v.ID, v.Batch.BatchID, turns); err != nil {
		return page{}, err
	}
	v.Labels.markTurns(&v.Transcript)
	pairs, err := read.Dimensions(ctx, v.ID, v.Batch.BatchID)
	if err != nil {
		return page{}, err
	}
	names, err := compare.ReadNames(ctx, read.tx)
	if err != nil {
		return page{}, err
	}
	for _, pair := range pairs {
		name, value := dimension.Split(pair)
		v.Dimensions = append(v.Dimensions, link{Note: dimensionLabel(name), Label: names.Value(pair), URL: address("/conversations", nil, name, value)})
	}
	v.listBatches(batches)
	v.listRevisions()
	if v.Earlier {
		if err := v.turnBack(ctx, read, turns); err != nil {
			return page{}, err
		}
	}
	return page{template: "conversation", Title: v.ID, Section: "conversations", Sample: v.Batch.App == demo.App, View: v}, nil
}

// readEmphasis reads the subjects' scores, and what the address points at.
func readEmphasis(r *http.Request, read reader, subjects []record.SubjectRef) (with emphasis, err error) {
	with.turnID, with.sought = r.FormValue("turn"), newPhrase(r.FormValue("q"))
	if with.scores, err = read.ScoresOf(r.Context(), subjects); err == nil {
		with.awaited, err = read.AwaitedOf(r.Context(), subjects)
	}
	return with, err
}

// turnBack describes the batch as it was in the revision shown.
func (v *conversationView) turnBack(ctx context.Context, read reader, turns []pagedb.PlacedTurn) error {
	closing, err := read.ClosingOf(ctx, record.SubjectRef{ID: v.Batch.ID, Revision: v.Revision})
	b := &v.Batch
	b.Goal, b.State, b.ClosedBy, b.Incomplete = "", "closed", "", false
	if closing != nil {
		if b.Goal = closing.Goal; closing.Aborted {
			b.State = "aborted"
		}
	}
	if len(turns) > 0 {
		b.StartedAt, b.App, b.Version, b.UserID = turns[0].StartedAt, "", "", ""
	}
	for _, t := range turns {
		b.App, b.Version, b.UserID = cmp.Or(t.App, b.App), cmp.Or(t.AppVersion, b.Version), cmp.Or(t.UserID, b.UserID)
	}
	return err
}

func (v *conversationView) explainAbsence(ctx context.Context, read reader) error {
	scored, err := read.HasScores(ctx, v.ID)
	if err != nil {
		return err
	}
	if scored {
		return notFound("The transcript of %.200q is no longer stored. Its scores are: filter the conversations by this id and a metric.", v.ID)
	}
	return notFound("There is no conversation %.200q. %s", v.ID, maybeRemoved)
}

// chooseBatch returns the batch that is named, else that of the turn that is named, else the latest.
func chooseBatch(r *http.Request, read reader, batches []pagedb.ThreadBatch) (pagedb.ThreadBatch, error) {
	named := func(id string) int {
		return slices.IndexFunc(batches, func(b pagedb.ThreadBatch) bool { return b.BatchID == id })
	}
	if id := r.FormValue("batch"); id != "" {
		if i := named(id); i >= 0 {
			return batches[i], nil
		}
		return pagedb.ThreadBatch{}, notFound("This conversation has no batch %.200q. %s", id, maybeRemoved)
	}
	if id := r.FormValue("turn"); id != "" {
		turn, err := read.TurnRevision(r.Context(), record.SubjectRef{ID: id})
		if err != nil {
			return pagedb.ThreadBatch{}, err
		}
		if turn != nil && named(turn.BatchID) >= 0 {
			return batches[named(turn.BatchID)], nil
		}
	}
	for _, b := range slices.Backward(batches) {
		if b.Turns > 0 {
			return b, nil
		}
	}
	return batches[len(batches)-1], nil
}

// readTurns returns the turns of the revision asked for, or else those that the batch holds now.
func (v *conversationView) readTurns(ctx context.Context, read reader, asked int) ([]pagedb.PlacedTurn, error) {
	v.Revision, v.Scored = asked, cmp.Or(asked, v.Batch.Revision)
	if asked == 0 && v.Batch.Turns > 0 {
		if v.Batch.State != "open" {
			v.Revision = v.Batch.Revision
		}
		return read.CurrentTurns(ctx, v.ID, v.Batch.BatchID)
	}
	v.Revision = v.Scored
	v.Earlier = v.Revision < v.Batch.Revision || v.Batch.State == "open" || v.Batch.Turns == 0
	return read.JudgedTurns(ctx, record.SubjectRef{ID: v.Batch.ID, Revision: v.Revision})
}

func (v *conversationView) listBatches(batches []pagedb.ThreadBatch) {
	for _, b := range batches {
		if b.Turns == 0 && b.Revision > 0 && len(v.Merged) < mostSwitches {
			v.Merged = append(v.Merged, link{Label: b.StartedAt.UTC().Format("2 Jan 15:04"), URL: conversationURL(v.ID, "batch", b.BatchID), Current: b.ID == v.Batch.ID})
		}
	}
	batches = slices.DeleteFunc(batches, func(b pagedb.ThreadBatch) bool { return b.Turns == 0 })
	v.BatchCount = len(batches)
	for _, b := range batches {
		v.Whole.Turns += b.Turns
		v.Whole.Seconds += b.Seconds
		v.Whole.Tokens += b.Tokens
		if b.Cost != nil {
			v.Whole.Cost = new(*cmp.Or(v.Whole.Cost, new(0.0)) + *b.Cost)
		}
	}
	shown := slices.IndexFunc(batches, func(b pagedb.ThreadBatch) bool { return b.ID == v.Batch.ID })
	v.Batches = switches(len(batches), shown+1, func(n int) link {
		b := batches[n-1]
		return link{Label: strconv.Itoa(n), Note: b.StartedAt.UTC().Format("2 Jan 15:04"), URL: conversationURL(v.ID, "batch", b.BatchID)}
	})
}

func (v *conversationView) listRevisions() {
	total := v.Batch.Revision
	if v.Batch.State == "open" {
		total++
	}
	v.Revisions = switches(total, cmp.Or(v.Revision, total), func(n int) link {
		if n > v.Batch.Revision {
			return link{Label: "Open now", URL: conversationURL(v.ID, "batch", v.Batch.BatchID)}
		}
		return link{Label: strconv.Itoa(n), URL: conversationURL(v.ID, "batch", v.Batch.BatchID, "revision", fmt.Sprint(n))}
	})
}

// switches links to the things numbered from 1 to total: the first, the last and those around the one shown.
func switches(total, shown int, to func(n int) link) (links []link) {
	if total < 2 {
		return nil
	}
	first := max(1, min(shown-mostSwitches/2, total-mostSwitches+1))
	for n := 1; n <= total; n++ {
		if n == 1 || n == total || n >= first && n < first+mostSwitches {
			l := to(n)
			l.Current = n == shown
			links = append(links, l)
		}
	}
	return links
}
