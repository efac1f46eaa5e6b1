package score

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
)

// Files yields the conversations in the files, of which "-" is standard input,
// and an error in place of whatever cannot be read. Transcripts are yielded as
// they are read. Spans are held until the last file ends, because any file may
// add to any trace.
func Files(paths []string, options grouping.Options) iter.Seq2[Conversation, error] {
	return func(yield func(Conversation, error) bool) {
		var spans recording
		for _, path := range paths {
			for record, err := range input.File(path) {
				if err == nil && record.Transcript == nil {
					if err = spans.add(record); err == nil {
						continue
					}
				}
				if !yield(transcriptOf(record, options.ContextTools), err) {
					return
				}
			}
		}
		conversations, err := spans.conversations(options)
		if err != nil {
			yield(Conversation{}, err)
		}
		for _, c := range conversations {
			if !yield(c, nil) {
				return
			}
		}
	}
}

// transcriptOf names a transcript that has no id by its place, so that its rows can be told apart.
func transcriptOf(record input.Record, contextTools []string) Conversation {
	if record.Transcript == nil {
		return Conversation{}
	}
	batch := record.Transcript.Batch(contextTools...)
	batch.ConversationID = cmp.Or(batch.ConversationID, fmt.Sprintf("%s:%d", record.File, record.Line))
	t := record.Transcript
	return Conversation{Batch: batch, Aborted: t.Aborted, UserID: t.UserID, Labels: t.Labels, GivenLabels: t.GivenLabels}
}
