package pages

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

const (
	everyLabel     = math.MaxInt32
	mostLabelNames = 200
	// A turn or a row of the list shows so many labels.
	mostPills = 8
)

// labelsView is the labels of a batch, or of a turn without a conversation, and the form that adds one.
type labelsView struct {
	*reviewer
	ConversationID, BatchID string
	Turns                   []pagedb.PlacedTurn
	Given                   []givenLabel
	// Removed is the id of the label that was just removed.
	Removed string

	Allowed   bool
	Form      url.Values
	Names     []string
	Questions []question
}

type givenLabel struct {
	labeldb.ShownLabel
	Text, Note string
	Position   int
	Removable  bool
	EditURL    string
}

func (me *reviewer) show(l labeldb.ShownLabel) givenLabel {
	return givenLabel{ShownLabel: l, Text: answerText(l, me.writer.Declared.Labels[l.Name])}
}

func readLabels(ctx context.Context, read reader, conversationID, batchID string, turns []pagedb.PlacedTurn) (labelsView, error) {
	me := reviewerOf(ctx)
	v := labelsView{reviewer: me, ConversationID: conversationID, BatchID: batchID, Turns: turns, Removed: me.query.Get("removed"), Allowed: access.May(ctx, access.Label)}
	v.Form = url.Values{"author": {me.Name}, "root": {me.query.Get("about")}, "name": {me.LastLabel}}
	declared := me.writer.Declared.Labels
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		if q := questionOf(name, declared[name]); !q.Typed {
			v.Questions = append(v.Questions, q)
		}
	}
	if me.LastLabel == "" && len(v.Questions) == 0 {
		v.Form.Set("name", "helpful")
	}
	names, err := read.labels.LabelNames(ctx)
	if err == nil && len(names) > 0 {
		err = v.readGiven(ctx, read)
	}
	if v.Names = labelChoices(declared, names); me.refused.Has("name") {
		v.Form = me.refused
	}
	return v, err
}

// labelChoices are the names to offer: those that are declared, and those last used.
func labelChoices(declared map[string]labels.Definition, used []string) []string {
	names := slices.AppendSeq(slices.Clone(used[:min(len(used), mostLabelNames)]), maps.Keys(declared))
	slices.Sort(names)
	return slices.Compact(names)
}

func (v *labelsView) readGiven(ctx context.Context, read reader) error {
	turns := map[string]pagedb.PlacedTurn{}
	for _, turn := range v.Turns {
		turns[turn.ID] = turn
	}
	stored, err := read.labels.LabelsOf(ctx, v.ConversationID, v.BatchID, db.Column(v.Turns, func(t *pagedb.PlacedTurn) string { return t.Root.TraceID }), everyLabel)
	me := v.stored()
	for _, label := range stored {
		turn, shown := turns[label.TurnID]
		if !shown && label.TurnID != "" {
			continue
		}
		given, own := v.show(label), label.Author == me
		given.Position, given.Removable = turn.Position, v.Allowed && own || access.Holds(ctx, access.Admin)
		if own {
			given.EditURL = labelledURL(v.ConversationID, v.BatchID, label.TurnID, "edit", label.ID)
		}
		if own && label.ID == v.query.Get("edit") {
			maps.Copy(v.Form, url.Values{
				"edit": {"1"}, "name": {label.Name}, "comment": {label.Comment}, "rating": {valueOf(label)}, "root": {strings.Trim(turn.Root.TraceID+"-"+turn.Root.SpanID, "-")},
			})
		}
		v.Given = append(v.Given, given)
	}
	return err
}

// markTurns shows each turn's labels beside it.
func (v *labelsView) markTurns(t *transcript) {
	byTurn := map[string][]givenLabel{}
	for _, label := range v.Given {
		if len(byTurn[label.TurnID]) < mostPills {
			byTurn[label.TurnID] = append(byTurn[label.TurnID], label)
		}
	}
	for _, turns := range [][]turnView{t.Head, t.Folded, t.Tail} {
		for i := range turns {
			turns[i].Labels = byTurn[turns[i].ID]
		}
	}
}

// markRows shows in the list what each conversation is labelled.
func markRows(ctx context.Context, read reader, rows []threadRow) error {
	summaries, err := read.labels.Summaries(ctx, db.Column(rows, func(r *threadRow) labeldb.Thread {
		return labeldb.Thread{ConversationID: r.ConversationID, TurnID: r.TurnID}
	}))
	for i, ofRow := range summaries {
		for _, summary := range ofRow[:min(len(ofRow), mostPills)] {
			label := reviewerOf(ctx).show(summary.ShownLabel)
			if summary.Differ {
				label.Text = "mixed"
			}
			if summary.Count > 1 {
				label.Note, label.Author, label.Comment = fmt.Sprint("×", summary.Count), "", ""
			}
			rows[i].Labels = append(rows[i].Labels, label)
		}
	}
	return err
}

// labelledURL leads to the labels of a batch, or of a turn without a conversation.
func labelledURL(conversationID, batchID, turnID string, pairs ...string) string {
	if conversationID == "" && uuid.Validate(turnID) == nil {
		return address("/turns/"+turnID, nil, pairs...) + "#labels"
	}
	return conversationURL(conversationID, append(pairs, "batch", batchID)...) + "#labels"
}

func (s *site) postLabel(pages http.Handler) http.Handler {
	back := func(r *http.Request, pairs ...string) string {
		return labelledURL(r.PostFormValue("conversation_id"), r.PostFormValue("batch_id"), r.PostFormValue("turn_id"), pairs...)
	}
	return s.posting(pages, func(r *http.Request) string { return back(r) }, func(r *http.Request, me *reviewer) (string, error) {
		switch ctx, form := r.Context(), r.PostForm; {
		case form.Has("withdraw"):
			return back(r, "removed", form.Get("withdraw")), s.hideLabel(ctx, me, form.Get("withdraw"), true)
		case form.Has("restore"):
			return back(r), s.hideLabel(ctx, me, form.Get("restore"), false)
		default:
			return back(r, "about", form.Get("root")), s.saveLabel(ctx, me, form)
		}
	})
}

func (s *site) hideLabel(ctx context.Context, me *reviewer, id string, hidden bool) error {
	author := new(me.stored())
	if access.Holds(ctx, access.Admin) {
		author = nil
	}
	found, err := labeldb.On(inner.Of(s.Store)).Hide(ctx, access.Project(ctx), id, author, hidden)
	if err == nil && !found {
		return refusal(http.StatusForbidden, "it is gone, or it is someone else's, which only an admin may remove")
	}
	return err
}

func (s *site) saveLabel(ctx context.Context, me *reviewer, form url.Values) error {
	fields := labels.Fields{"value": cmp.Or(form.Get("value"), form.Get("rating")), "author": me.author()}
	for _, name := range []string{"conversation_id", "batch_id", "name", "comment"} {
		fields[name] = form.Get(name)
	}
	fields["trace_id"], fields["span_id"], _ = strings.Cut(form.Get("root"), "-")
	answer, _ := url.ParseQuery(form.Get("answer"))
	for name := range answer {
		fields["name"], fields["value"] = name, answer.Get(name)
	}
	label, err := s.checkLabel(fields)
	if err == nil && label.Comment == "" && !form.Has("edit") {
		label.Comment, err = s.earlierComment(ctx, me, label, form)
	}
	if err != nil {
		return err
	}
	if len(answer) == 0 {
		me.LastLabel = label.Name
	}
	return s.Writer.Labels(ctx, access.Project(ctx), label)
}

func (s *site) checkLabel(fields labels.Fields) (record.Label, error) {
	label, err := s.Writer.Declared.Label(fields)
	if err != nil {
		return label, refusal(http.StatusBadRequest, err.Error())
	} else if label.Withdraws() {
		return label, refusal(http.StatusBadRequest, "type a rating, or choose an answer")
	}
	return label, nil
}

// earlierComment is that of the label which this one will replace.
func (s *site) earlierComment(ctx context.Context, me *reviewer, label record.Label, form url.Values) (comment string, _ error) {
	err := s.read(ctx, access.Project(ctx), func(read reader) error {
		turns, err := read.RootedTurns(ctx, label.TraceID, []string{label.SpanID})
		if err != nil || label.TraceID != "" && len(turns) == 0 {
			return err
		}
		turnID := cmp.Or(db.First(turns), &pagedb.RootedTurn{}).ID
		own, err := me.ownLabel(ctx, read, label.Name, form.Get("conversation_id"), form.Get("batch_id"), label.TraceID, turnID)
		if own != nil {
			comment = own.Comment
		}
		return err
	})
	return comment, err
}

// ownLabel returns the reviewer's label on a batch or, with a turn id, on that turn. It may be nil.
func (me *reviewer) ownLabel(ctx context.Context, read reader, name, conversationID, batchID, traceID, turnID string) (*labeldb.ShownLabel, error) {
	all, err := read.labels.LabelsOf(ctx, conversationID, batchID, []string{traceID}, everyLabel)
	author := me.stored()
	return db.First(slices.DeleteFunc(all, func(l labeldb.ShownLabel) bool { return l.Name != name || l.Author != author || l.TurnID != turnID })), err
}
