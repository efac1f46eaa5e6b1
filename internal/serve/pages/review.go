package pages

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/review"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

// reviewView is one item of a queue, or without an Item its end.
type reviewView struct {
	*reviewer
	Queue    queueView
	Question question
	Allowed  bool
	Item     *itemView
	// Previous is the item before, whose scores may now be seen if it was answered.
	Previous            *itemView
	BackURL, SkippedURL string
	Comment             string
}

type itemView struct {
	review.Item
	URL string
	// Value and Text are the reviewer's answer. Without one, there are no Scores.
	Value, Text, Comment string
	Scores               []pill
	Goal                 string
	Transcript           transcript
}

func itemURL(queue string, position int) string {
	if position == 0 {
		return ""
	}
	return fmt.Sprintf("/review/%s/%d", queue, position)
}

// resume leads to the item at which a reviewer stopped, or to their next.
func (s *site) resume(w http.ResponseWriter, r *http.Request) {
	ctx, queue := r.Context(), r.PathValue("queue")
	var position int
	var err error
	if access.May(ctx, access.Label) {
		position, err = s.reviewStore(r).Next(ctx, queue, reviewerOf(ctx).stored())
	}
	if position > 0 && err == nil {
		http.Redirect(w, r, access.VisitorOf(ctx).Address(itemURL(queue, position)), http.StatusSeeOther)
		return
	}
	s.reading(func(r *http.Request, read reader) (page, error) {
		if err != nil {
			return page{}, err
		}
		v, err := s.readQueue(r, read)
		if err != nil {
			return page{}, err
		}
		last, skipped, err := review.Passed(ctx, inner.Of(read.spans), v.Queue.Queue, v.stored())
		if err != nil {
			return page{}, err
		}
		v.SkippedURL = itemURL(queue, skipped)
		return v.page(ctx, read, last)
	}).ServeHTTP(w, r)
}

func (s *site) readQueue(r *http.Request, read reader) (*reviewView, error) {
	ctx, me := r.Context(), reviewerOf(r.Context())
	queues, err := review.Queues(ctx, inner.Of(read.spans), r.PathValue("queue"), me.stored(), 1)
	if err != nil {
		return nil, err
	} else if len(queues) == 0 {
		return nil, notFound("There is no such queue. It may have been deleted, or belong to another project.")
	}
	q := queues[0]
	return &reviewView{reviewer: me, Queue: newQueueView(q, nil), Question: questionOf(q.Label, s.Writer.Declared.Labels[q.Label]), Allowed: access.May(ctx, access.Label)}, nil
}

// askedItem returns the queue and the item of a request's address.
func (s *site) askedItem(r *http.Request, read reader) (*reviewView, *review.Item, error) {
	v, err := s.readQueue(r, read)
	if err != nil {
		return nil, nil, err
	}
	position, _ := strconv.ParseInt(r.PathValue("position"), 10, 32)
	item, err := review.ItemAt(r.Context(), inner.Of(read.spans), v.Queue.ID, int(position), v.stored())
	if item == nil && err == nil {
		err = notFound("The queue has no such item. Its conversation may have expired or been erased: open the queue again from Review.")
	}
	return v, item, err
}

func (s *site) reviewItem(r *http.Request, read reader) (page, error) {
	v, item, err := s.askedItem(r, read)
	if err != nil {
		return page{}, err
	}
	if v.Item, err = v.readItem(r.Context(), read, *item); err != nil {
		return page{}, err
	}
	if v.Comment = v.Item.Comment; v.refused != nil {
		v.Comment = v.refused.Get("comment")
	}
	return v.page(r.Context(), read, item.Previous)
}

// page adds the item that the reviewer was at before.
func (v *reviewView) page(ctx context.Context, read reader, previous int) (page, error) {
	v.BackURL = itemURL(v.Queue.ID, previous)
	item, err := review.ItemAt(ctx, inner.Of(read.spans), v.Queue.ID, previous, v.stored())
	if item != nil && item.State == review.Answered {
		v.Previous, err = v.readItem(ctx, read, *item)
	}
	return page{template: "review", Title: "Review " + v.Queue.Label, Section: "review", View: v}, err
}

func (v *reviewView) readItem(ctx context.Context, read reader, item review.Item) (*itemView, error) {
	shown := &itemView{Item: item, URL: labelledURL(item.ConversationID, item.BatchID, item.TurnID)}
	turns, batch, err := readSubject(ctx, read, item)
	if err != nil {
		return nil, err
	}
	lone := ""
	if item.ConversationID == "" {
		lone = item.TurnID
	}
	own, err := v.ownLabel(ctx, read, v.Queue.Label, item.ConversationID, item.BatchID, item.TraceID, lone)
	if err != nil {
		return nil, err
	}
	var with emphasis
	if own != nil {
		shown.Value, shown.Text, shown.Comment = valueOf(*own), v.show(*own).Text, own.Comment
		if with.scores, err = read.ScoresOf(ctx, append(subjectsOf(turns), batch.SubjectRef)); err != nil {
			return nil, err
		}
		shown.Scores = worstOfEach(with.scores)
	}
	shown.Goal, shown.Transcript = batch.Goal, newTranscript(turns, with)
	shown.Transcript.Unfolded = true
	return shown, nil
}

// readSubject returns an item's turns, and its batch if it has one.
func readSubject(ctx context.Context, read reader, item review.Item) (turns []pagedb.PlacedTurn, batch pagedb.ThreadBatch, _ error) {
	if item.ConversationID == "" {
		turn, err := read.TurnRevision(ctx, record.SubjectRef{ID: item.TurnID})
		if turn != nil {
			turns = append(turns, *turn)
		}
		return turns, batch, err
	}
	batches, err := read.ThreadBatches(ctx, item.ConversationID)
	if err != nil {
		return nil, batch, err
	}
	for _, b := range batches {
		if b.BatchID == item.BatchID {
			batch = b
		}
	}
	turns, err = read.CurrentTurns(ctx, item.ConversationID, item.BatchID)
	return turns, batch, err
}

// worstOfEach returns one result of each name: the first that failed, or else the first.
func worstOfEach(scores []pagedb.ScoreBrief) (pills []pill) {
	at := map[[2]string]int{}
	for _, s := range scores {
		key, p := [2]string{s.Metric, s.Name}, pillOf(s)
		if i, met := at[key]; !met {
			at[key], pills = len(pills), append(pills, p)
		} else if p.State == "failed" && pills[i].State != "failed" {
			pills[i] = p
		}
	}
	return pills
}

func (s *site) answerItem(r *http.Request, me *reviewer) (next string, err error) {
	ctx, form := r.Context(), r.PostForm
	var v *reviewView
	var item *review.Item
	err = s.read(ctx, access.Project(ctx), func(read reader) (err error) {
		v, item, err = s.askedItem(r, read)
		return err
	})
	if err != nil {
		return "", err
	}
	state := review.Skipped
	if !form.Has("skip") {
		fields := labels.Fields{
			"name": v.Queue.Label, "value": cmp.Or(form.Get("value"), form.Get("rating")), "comment": form.Get("comment"), "author": me.author(),
			"conversation_id": item.ConversationID, "batch_id": item.BatchID,
		}
		if item.ConversationID == "" {
			fields["trace_id"], fields["span_id"] = item.TraceID, item.SpanID
		}
		label, err := s.checkLabel(fields)
		if err != nil {
			return "", err
		}
		label.Chance, label.ChosenBy, state = item.Chance, v.Queue.ChosenBy, review.Answered
		if err := s.Writer.Labels(ctx, access.Project(ctx), label); err != nil {
			return "", err
		}
	}
	return v.Queue.URL, s.reviewStore(r).Mark(ctx, v.Queue.ID, item.Position, me.stored(), state)
}
