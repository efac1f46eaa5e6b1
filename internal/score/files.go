package score

import (
	"cmp"
	"fmt"
	"iter"
	"os"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/input"
)

// Files yields the conversations in the files, of which "-" is standard input,
// and an error in place of whatever cannot be read. Transcripts are yielded as
// they are read. Spans are held until the last file ends, because any file may
// add to any trace.
func Files(paths []string, options grouping.Options) iter.Seq2[Conversation, error] {
	return func(yield func(Conversation, error) bool) {
		var spans recording
		for _, path := range paths {
			for record, err := range records(path) {
				if err == nil && record.Transcript == nil {
					if err = spans.add(record); err == nil {
						continue
					}
				}
				if !yield(transcriptOf(record), err) {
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

// records is input.Read for a path. A file with no record is an error.
func records(path string) iter.Seq2[input.Record, error] {
	return func(yield func(input.Record, error) bool) {
		name, file := "standard input", os.Stdin
		if path != "-" {
			var err error
			if file, err = os.Open(path); err != nil {
				yield(input.Record{}, err)
				return
			}
			defer file.Close()
			name = path
		}
		empty := true
		for record, err := range input.Read(name, file) {
			if empty = false; !yield(record, err) {
				return
			}
		}
		if empty {
			yield(input.Record{}, fmt.Errorf("%s is empty: it holds no transcript and no spans", name))
		}
	}
}

// transcriptOf names a transcript that has no id by its place, so that its rows can be told apart.
func transcriptOf(record input.Record) Conversation {
	if record.Transcript == nil {
		return Conversation{}
	}
	batch := record.Transcript.Batch()
	batch.ConversationID = cmp.Or(batch.ConversationID, fmt.Sprintf("%s:%d", record.File, record.Line))
	return Conversation{Batch: batch, Labels: record.Transcript.Labels}
}
