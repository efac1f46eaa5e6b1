package pages

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

const (
	mostLabels     = 100
	mostLabelNames = 50
	maxFormBytes   = 64 << 10
)

// labelsView is the labels of a batch, or of a turn without a conversation, and the form that adds one.
type labelsView struct {
	ConversationID, BatchID string
	Given                   []givenLabel
	// Name is the one last used, since a reviewer gives the same label many times.
	Name  string
	Names []string
	Turns []pagedb.PlacedTurn
}

type givenLabel struct {
	labeldb.ShownLabel
	Position int
}

func readLabels(ctx context.Context, read reader, conversationID, batchID string, turns []pagedb.PlacedTurn) (labelsView, error) {
	v := labelsView{ConversationID: conversationID, BatchID: batchID, Name: "helpful", Turns: turns}
	names, err := read.labels.LabelNames(ctx)
	if err != nil || len(names) == 0 {
		return v, err
	}
	v.Name, v.Names = names[0], names[:min(len(names), mostLabelNames)]
	var traceIDs []string
	positions := map[string]int{}
	for _, turn := range turns {
		traceIDs, positions[turn.ID] = append(traceIDs, turn.Root.TraceID), turn.Position
	}
	stored, err := read.labels.LabelsOf(ctx, conversationID, batchID, traceIDs, mostLabels)
	for _, label := range stored {
		if position, shown := positions[label.TurnID]; shown || label.TurnID == "" {
			v.Given = append(v.Given, givenLabel{label, position})
		}
	}
	return v, err
}

func (s *site) postLabel(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if err := s.changeLabel(r); err != nil {
		s.serving(func(*http.Request) (page, error) { return page{}, err }).ServeHTTP(w, r)
		return
	}
	back := conversationURL(r.PostFormValue("conversation_id"), "batch", r.PostFormValue("batch_id"))
	if id := r.PostFormValue("turn_id"); uuid.Validate(id) == nil {
		back = turnURL("", id)
	}
	http.Redirect(w, r, back+"#labels", http.StatusSeeOther)
}

func (s *site) changeLabel(r *http.Request) error {
	unsaved := func(cause string) error {
		return &problem{Status: http.StatusBadRequest, Heading: "The label was not saved", Message: "Go back and mend it: " + cause + "."}
	}
	if err := r.ParseForm(); err != nil {
		return unsaved(err.Error())
	}
	ctx, form := r.Context(), r.PostForm
	if form.Has("withdraw") {
		return labeldb.On(inner.Of(s.Store)).WithdrawLabel(ctx, access.Project(ctx), form.Get("withdraw"))
	}
	fields := labels.Fields{"value": cmp.Or(form.Get("value"), form.Get("rating"))}
	for _, name := range []string{"conversation_id", "batch_id", "name", "author", "comment"} {
		fields[name] = form.Get(name)
	}
	fields["trace_id"], fields["span_id"], _ = strings.Cut(form.Get("root"), "-")
	label, err := labels.Declared{}.Label(fields)
	if err != nil {
		return unsaved(err.Error())
	} else if label.Value == nil {
		return unsaved("type a rating, or choose Yes or No")
	}
	return s.Writer.Labels(ctx, access.Project(ctx), label)
}
