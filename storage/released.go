package storage

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/api/apidb"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/inspect/inspectdb"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/budget"
)

// These names were released here and now live with the feature that uses them.
// The interfaces list the released methods, so that later ones stay internal.

// See package record.
type (
	ConversationKey = record.ConversationKey
	Evaluation      = record.Evaluation
	Incident        = record.Incident
	IncidentKind    = record.IncidentKind
	Label           = record.Label
	LabelledScore   = record.LabelledScore
	LeftOut         = record.LeftOut
	Origin          = record.Origin
	Owner           = record.Owner
	Request         = record.Request
	SpanList        = record.SpanList
	Subject         = record.Subject
	SubjectRef      = record.SubjectRef
	TraceKey        = record.TraceKey
)

// See package record.
const (
	ConversationSetAside = record.ConversationSetAside
	EvaluationDeferred   = record.EvaluationDeferred
	EvaluationDelayed    = record.EvaluationDelayed
	EvaluationFailed     = record.EvaluationFailed
	ExportDelayed        = record.ExportDelayed
	ExportDropped        = record.ExportDropped
	Filtered             = record.Filtered
	OverBudget           = record.OverBudget
	Refused              = record.Refused
	SampledOut           = record.SampledOut
	TraceCut             = record.TraceCut
	TraceSetAside        = record.TraceSetAside
)

// See package db.
var (
	ErrBadData = db.ErrBadData
)

// See package jobs.
type (
	Deferral   = jobs.Deferral
	JobBacklog = jobs.JobBacklog
	JobGroup   = jobs.JobGroup
	Jobs       = jobs.Jobs
)

// See package jobs.
const (
	DeferralKey = jobs.DeferralKey
)

// See package labeldb.
type (
	LabelQuery      = labeldb.LabelQuery
	ShownLabel      = labeldb.ShownLabel
	UnmatchedLabels = labeldb.UnmatchedLabels
)

// See package apidb.
type (
	BatchFilter = apidb.BatchFilter
	BatchResult = apidb.BatchResult
	PageKey     = apidb.PageKey
	Pending     = apidb.Pending
	PendingKind = apidb.PendingKind
	ScoreResult = apidb.ScoreResult
	TurnResult  = apidb.TurnResult
)

// See package apidb.
const (
	PendingArrival    = apidb.PendingArrival
	PendingBudget     = apidb.PendingBudget
	PendingClose      = apidb.PendingClose
	PendingEvaluation = apidb.PendingEvaluation
	PendingGrouping   = apidb.PendingGrouping
)

// See package inspectdb.
type (
	Arrivals       = inspectdb.Arrivals
	Fate           = inspectdb.Fate
	MetricOutcome  = inspectdb.MetricOutcome
	RecentIncident = inspectdb.RecentIncident
)

// See package inspectdb.
const (
	CountLimit = inspectdb.CountLimit
)

// See package pagedb.
type (
	PackedSpans   = pagedb.PackedSpans
	FilterChoices = pagedb.FilterChoices
	PageBacklog   = pagedb.PageBacklog
	PlacedTurn    = pagedb.PlacedTurn
	RootedTurn    = pagedb.RootedTurn
	ScoreBrief    = pagedb.ScoreBrief
	ScoreInFull   = pagedb.ScoreInFull
	ScoreSums     = pagedb.ScoreSums
	ScoreTally    = pagedb.ScoreTally
	SearchMark    = pagedb.SearchMark
	Slice         = pagedb.Slice
	ThreadBatch   = pagedb.ThreadBatch
	ThreadFilter  = pagedb.ThreadFilter
	ThreadHit     = pagedb.ThreadHit
	ThreadHits    = pagedb.ThreadHits
	ThreadOutcome = pagedb.ThreadOutcome
	ThreadRow     = pagedb.ThreadRow
	ThreadTotals  = pagedb.ThreadTotals
	TurnTally     = pagedb.TurnTally
	WorstScore    = pagedb.WorstScore
)

// See package pagedb.
const (
	ScoreError   = pagedb.ScoreError
	ScoreFailed  = pagedb.ScoreFailed
	ScoreSkipped = pagedb.ScoreSkipped
	TurnError    = pagedb.TurnError
)

// See package budget.
type (
	Admission   = budget.Admission
	Reservation = budget.Reservation
	Spend       = budget.Spend
)

// ConversationOwner returns a conversation as an Owner.
func ConversationOwner(project, id string) Owner { return record.ConversationOwner(project, id) }

// UserOwner returns a user as an Owner.
func UserOwner(project, id string) Owner { return record.UserOwner(project, id) }

// TurnSubject returns a turn as something to score.
func TurnSubject(project string, turn conversation.Turn, goal string) Subject {
	return record.TurnSubject(project, turn, goal)
}

type releasedStore struct {
	jobStore
	budgetStore
	labelStore
	inspectStore
}

func releasedOn(pool *db.Pool) releasedStore {
	return releasedStore{jobs.On(pool), budget.On(pool), labeldb.On(pool), inspectdb.On(pool)}
}

// Snapshot reads one project as it stood at one moment.
type Snapshot struct {
	apiReader
	// Now is that moment, by the database's clock.
	Now time.Time
}

// Snapshot runs fn on a consistent view of a project.
func (s *Store) Snapshot(ctx context.Context, project string, fn func(*Snapshot) error) error {
	return inner.Of(s).Read(ctx, project, func(tx db.Reader) error { return fn(&Snapshot{apidb.In(tx), tx.Now}) })
}

type releasedPageReader struct {
	pageReader
	labelReader
}

func releasedIn(tx db.Reader) releasedPageReader {
	return releasedPageReader{pagedb.In(tx), labeldb.In(tx)}
}

type jobStore interface {
	WakeDeferred(ctx context.Context, termsByJudge map[string]string) error
	Leads(ctx context.Context, jobs *Jobs) (leads bool, err error)
	NewJobs(config river.Config) (*Jobs, error)
	RenewJobs(ctx context.Context, running []int64, lease time.Duration) error
	AdoptJobs(ctx context.Context, kind string, unservedFor time.Duration) error
	Unevaluated(ctx context.Context, project string, versions []string, by time.Time) (int, error)
	Unexported(ctx context.Context, by time.Time) (int, error)
	JobGroups(ctx context.Context) ([]JobGroup, error)
	JobBacklogs(ctx context.Context, project string) ([]JobBacklog, error)
}

type budgetStore interface {
	Reserve(ctx context.Context, r Reservation) (Admission, error)
	Settle(ctx context.Context, judge string, day time.Time, reserved, used Spend) error
	SpentToday(ctx context.Context) (map[string]Spend, error)
}

type labelStore interface {
	SaveLabels(ctx context.Context, project string, labels []Label) error
	WithdrawLabel(ctx context.Context, project, id string) error
}

type inspectStore interface {
	Arrivals(ctx context.Context, project string, within time.Duration, limit int) (Arrivals, error)
	FateOf(ctx context.Context, traces []TraceKey) (Fate, error)
	RecentIncidents(ctx context.Context, project string, within time.Duration) ([]RecentIncident, error)
}

type apiReader interface {
	LatestBatches(ctx context.Context, f BatchFilter, after PageKey, limit int) ([]BatchResult, error)
	BatchesOf(ctx context.Context, conversationID string, after PageKey, limit int) ([]BatchResult, error)
	PendingFor(ctx context.Context, conversationID, batchID string, askedAt time.Time) ([]Pending, error)
	ConversationScores(ctx context.Context, conversationID, batchID string, after PageKey, limit int) ([]ScoreResult, error)
	ScoresOf(ctx context.Context, batches []BatchResult, turns []TurnResult) (map[string][]ScoreResult, error)
	TurnsOf(ctx context.Context, conversationID string, batchIDs []string) ([]TurnResult, error)
}

type pageReader interface {
	Backlog(ctx context.Context) (b PageBacklog, err error)
	FilterChoices(ctx context.Context) (c FilterChoices, err error)
	ScoreTallies(ctx context.Context, s Slice, origin time.Time, step time.Duration) ([]ScoreTally, error)
	TurnTallies(ctx context.Context, s Slice, origin time.Time, step time.Duration) ([]TurnTally, error)
	ScoresOf(ctx context.Context, subjects []SubjectRef) ([]ScoreBrief, error)
	ScoreVersions(ctx context.Context, subjectID, metric string, limit int) ([]ScoreBrief, error)
	HasScores(ctx context.Context, conversationID string) (found bool, err error)
	RecentScoreErrors(ctx context.Context, limit int) ([]ScoreBrief, error)
	Score(ctx context.Context, id string) (*ScoreInFull, error)
	SearchThreads(ctx context.Context, f ThreadFilter, after *SearchMark, limit int) (ThreadHits, error)
	ThreadRows(ctx context.Context, hits []ThreadHit, f ThreadFilter) ([]ThreadRow, error)
	ThreadBatches(ctx context.Context, conversationID string) ([]ThreadBatch, error)
	CurrentTurns(ctx context.Context, conversationID, batchID string) ([]PlacedTurn, error)
	JudgedTurns(ctx context.Context, batch SubjectRef) ([]PlacedTurn, error)
	TurnRevision(ctx context.Context, turn SubjectRef) (*PlacedTurn, error)
	RootedTurns(ctx context.Context, traceID string, spanIDs []string) ([]RootedTurn, error)
}

type labelReader interface {
	LabelNames(ctx context.Context) ([]string, error)
	LabelsOf(ctx context.Context, conversationID, batchID string, traceIDs []string, limit int) ([]ShownLabel, error)
	UnmatchedLabels(ctx context.Context, names ...string) (u UnmatchedLabels, _ error)
	LabelledScores(ctx context.Context, q LabelQuery) ([]LabelledScore, error)
}
