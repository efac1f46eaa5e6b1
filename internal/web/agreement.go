package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/agreement"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// A page measures only so many labels, with a smaller bootstrap than the command's, to answer quickly.
const (
	latestLabels  = 500
	pageResamples = 300
)

type agreementView struct {
	Label         string
	LowerIsBetter bool
	Latest        int
	Menus         []menu
	Metrics       []metricAgreement
}

type metricAgreement struct {
	agreement.Measured
	// Note names the statistic, or says why there is none.
	Label, Note, URL string
	Disagreements    []disagreement
}

type disagreement struct {
	agreement.Pair
	Subject agreement.Subject
	URL     string
}

func (s *site) agreement(r *http.Request, db *storage.PageReader) (page, error) {
	if err := onlyKeys(r.URL.Query(), "label"); err != nil {
		return page{}, err
	}
	names, err := db.LabelNames(r.Context())
	if err != nil {
		return page{}, err
	}
	v := agreementView{Label: r.FormValue("label"), Latest: latestLabels}
	if v.Label != "" && !slices.Contains(names, v.Label) {
		return page{}, notFound("There is no label named %.200q.", v.Label)
	}
	if len(names) > 0 {
		if v.Label == "" {
			v.Label = names[0]
		}
		choice := menu{Name: "label", Label: "Label"}
		for _, name := range slices.Sorted(slices.Values(names[:min(len(names), mostLabelNames)])) {
			choice.Options = append(choice.Options, option{Value: name, Label: name, Selected: name == v.Label})
		}
		v.Menus, v.LowerIsBetter = []menu{choice}, s.Labels[v.Label].Direction == conversation.LowerIsBetter
		v.Metrics, err = s.agreements(r.Context(), db, v.Label)
	}
	return page{template: "agreement", Title: "Agreement", Section: "agreement", View: v}, err
}

// latestAgreements measures the label that was last given, if there is one.
func (s *site) latestAgreements(ctx context.Context, db *storage.PageReader) ([]metricAgreement, error) {
	names, err := db.LabelNames(ctx)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	return s.agreements(ctx, db, names[0])
}

func (s *site) agreements(ctx context.Context, db *storage.PageReader, label string) ([]metricAgreement, error) {
	rows, err := db.LabelledScores(ctx, storage.LabelQuery{Label: label, Latest: latestLabels})
	if err != nil {
		return nil, err
	}
	options := agreement.Options{LabelDirection: s.Labels[label].Direction, LabelThreshold: s.Labels[label].Threshold, Resamples: pageResamples, Worst: 5}
	var all []metricAgreement
	for _, matched := range agreement.Match(rows) {
		m := metricAgreement{Label: label, URL: address("/agreement", nil, "label", label) + "#" + url.PathEscape(matched.Metric)}
		m.Matched = matched
		if m.Report, err = agreement.Measure(matched.Series, options); err != nil {
			m.Note = err.Error()
		} else if m.Note = m.Statistic.Name(); m.Agreement == nil {
			m.Note = "every score is the same"
		}
		for _, pair := range m.Worst {
			subject := matched.Subjects[pair.ID]
			to := conversationURL(subject.ConversationID, "batch", subject.BatchID)
			if subject.TurnID != "" {
				to = turnURL(subject.ConversationID, subject.TurnID)
			}
			m.Disagreements = append(m.Disagreements, disagreement{pair, subject, to})
		}
		all = append(all, m)
	}
	return all, nil
}
