package pages

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/agreement"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
)

// A page measures only so many labels, with a smaller bootstrap than the command's, to answer quickly.
const (
	latestLabels  = 500
	pageResamples = 300
	// mostLabelsTried bounds the search for a label that has scores beside it.
	mostLabelsTried = 5
	mostUnmatched   = 1000
	mostSplits      = 50
)

type agreementView struct {
	Label         string
	LowerIsBetter bool
	Latest        int
	Menus         []menu
	Metrics       []metricAgreement
	// Unmatched counts labels about nothing that is stored, up to mostUnmatched.
	Unmatched, MostUnmatched int
	Reviewers                *agreement.Reviewers
	Splits                   []link
	Rates                    []correctedRate
}

type metricAgreement struct {
	agreement.Measured
	// Note names the statistic, or says why there is none.
	Note, URL     string
	Disagreements []disagreement
}

type disagreement struct {
	agreement.Pair
	Subject agreement.Subject
	URL     string
}

func (s *site) agreement(r *http.Request, read reader) (page, error) {
	if err := onlyKeys(r.URL.Query(), "label"); err != nil {
		return page{}, err
	}
	names, err := read.labels.LabelNames(r.Context())
	if err != nil {
		return page{}, err
	}
	candidates := names
	if asked := r.FormValue("label"); slices.Contains(names, asked) {
		candidates = []string{asked}
	} else if asked != "" {
		return page{}, notFound("There is no label named %.200q.", asked)
	}
	v, err := s.firstAgreement(r.Context(), read, candidates)
	if err == nil && len(names) > 0 {
		err = v.readRest(r.Context(), read)
		choice := openMenu("label", "Label", "", slices.Sorted(slices.Values(names[:min(len(names), mostLabelNames)])), v.Label)
		choice.Options = choice.Options[1:] // there is no "any label"
		v.Menus = []menu{choice}
	}
	if err == nil && len(names) > 0 {
		v.Rates, err = s.correctedRates(r.Context(), read, filter.Filter{}, model.Source{Label: v.Label})
	}
	return page{template: "agreement", Title: "Agreement", Section: "agreement", View: v}, err
}

// readRest adds what needs no scores.
func (v *agreementView) readRest(ctx context.Context, read reader) error {
	answers, err := read.labels.Answers(ctx, labeldb.LabelQuery{Label: v.Label, Latest: latestLabels})
	if err != nil {
		return err
	}
	if v.Reviewers = agreement.Among(answers, agreement.Options{Resamples: pageResamples}); v.Reviewers != nil {
		for _, split := range v.Reviewers.Splits[:min(len(v.Reviewers.Splits), mostSplits)] {
			v.Splits = append(v.Splits, link{Label: split.ID, Note: split.String(), URL: subjectURL(split.Subject)})
		}
	}
	v.MostUnmatched = mostUnmatched
	v.Unmatched, err = read.labels.Unbound(ctx, v.Label, mostUnmatched)
	return err
}

func subjectURL(s agreement.Subject) string {
	if s.TurnID != "" {
		return turnURL(s.ConversationID, s.TurnID)
	}
	return conversationURL(s.ConversationID, "batch", s.BatchID)
}

// firstAgreement measures the first of these labels that has scores beside it.
func (s *site) firstAgreement(ctx context.Context, read reader, names []string) (v agreementView, err error) {
	for _, name := range names[:min(len(names), mostLabelsTried)] {
		v = agreementView{Label: name, Latest: latestLabels, LowerIsBetter: s.Writer.Declared.Labels[name].Direction == conversation.LowerIsBetter}
		if v.Metrics, err = s.agreements(ctx, read, name); err != nil || len(v.Metrics) > 0 {
			break
		}
	}
	return v, err
}

func (s *site) agreements(ctx context.Context, read reader, label string) ([]metricAgreement, error) {
	rows, err := read.labels.LabelledScores(ctx, labeldb.LabelQuery{Label: label, Latest: latestLabels})
	if err != nil {
		return nil, err
	}
	options := agreement.Options{LabelDirection: s.Writer.Declared.Labels[label].Direction, LabelThreshold: s.Writer.Declared.Labels[label].Threshold, Resamples: pageResamples, Worst: 5}
	var all []metricAgreement
	for _, matched := range agreement.Match(rows) {
		if len(matched.Pairs) == 0 && matched.Unpaired > 0 {
			continue // one side gives categories, and the other numbers
		}
		m := metricAgreement{URL: address("/agreement", nil, "label", label) + "#" + url.PathEscape(matched.Metric)}
		m.Matched = matched
		if m.Report, err = agreement.Measure(matched.Series, options); err != nil {
			m.Note = err.Error()
		} else if m.Note = m.Statistic.Name(); m.Agreement == nil {
			m.Note = "every score is the same"
		} else if m.Warning != "" {
			m.Note += ", from too few labels"
		}
		for _, pair := range m.Worst {
			subject := matched.Subjects[pair.ID]
			m.Disagreements = append(m.Disagreements, disagreement{pair, subject, subjectURL(subject)})
		}
		all = append(all, m)
	}
	return all, nil
}
