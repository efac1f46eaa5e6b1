package pages

import (
	"net/http"
	"strconv"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/demo"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

type turnPageView struct {
	pagedb.PlacedTurn
	// Now is its position today.
	Now             int
	Awaited         []pagedb.Awaited
	Totals          pagedb.ThreadTotals
	ConversationURL string
	Revisions       []link
	Transcript      transcript
	Attributes      []field
	// Labels are here only for a turn that has no conversation page.
	Labels *labelsView
}

func (s *site) turn(r *http.Request, read reader) (page, error) {
	ctx, id := r.Context(), r.PathValue("id")
	asked, err := revisionOf(r)
	if err != nil {
		return page{}, err
	}
	last, err := read.TurnRevision(ctx, record.SubjectRef{ID: id})
	if err != nil {
		return page{}, err
	}
	if last == nil {
		return page{}, notFound("There is no turn %.80q. %s", id, maybeRemoved)
	}
	turn := last
	if asked != 0 && asked != last.Revision {
		if turn, err = read.TurnRevision(ctx, record.SubjectRef{ID: id, Revision: asked}); err != nil {
			return page{}, err
		}
		if turn == nil {
			return page{}, notFound("Revision %d of this turn is not stored. Its last is %d.", asked, last.Revision)
		}
	}
	turns := []pagedb.PlacedTurn{*turn}
	// A link from an earlier revision of its batch says where the turn stood then.
	if then, err := strconv.Atoi(r.FormValue("position")); err == nil && then > 0 {
		turns[0].Position = then
	}
	with, err := readEmphasis(r, read, subjectsOf(turns))
	if err != nil {
		return page{}, err
	}
	v := turnPageView{
		PlacedTurn: turns[0], Now: last.Position, Awaited: with.awaited, Totals: totalsOf(*turn), Transcript: newTranscript(turns, with), Attributes: fieldsOf(turn.Attributes),
		Revisions: switches(last.Revision, turn.Revision, func(n int) link {
			return link{Label: strconv.Itoa(n), URL: address("/turns/"+last.ID, nil, "revision", strconv.Itoa(n))}
		}),
	}
	if turn.ConversationID != "" {
		v.ConversationURL = turnURL(turn.ConversationID, turn.ID)
	}
	labels, err := readLabels(ctx, read, turn.ConversationID, turn.BatchID, turns)
	if err != nil {
		return page{}, err
	}
	if labels.markTurns(&v.Transcript); turn.ConversationID == "" && turn.Current {
		v.Labels = &labels
	}
	return page{template: "turn", Title: "Turn", Section: "conversations", Sample: turn.App == demo.App, View: v}, nil
}
