package evaluator

import (
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/backfill"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/batch"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/export"
)

// These names were released here and now live with their stage.
type (
	// Backfill is one run of some metrics over stored subjects.
	Backfill = backfill.Backfill
	// Tally counts the subjects of one metric in a Backfill.
	Tally = backfill.Tally
	// Export says where evaluation spans are sent.
	Export = export.Config
)

// ErrUnknownConversation says that nothing of a conversation has arrived.
var ErrUnknownConversation = batch.ErrUnknownConversation
