package input

import (
	"bufio"
	"bytes"
	"regexp"

	"github.com/collector-evaluator/collector-evaluator/internal/files/helpdesk"
	"github.com/collector-evaluator/collector-evaluator/internal/files/sheet"
)

// jsonLine finds a line that starts an object, or an array of them.
var jsonLine = regexp.MustCompile(`(?m)^[ \t]*(\[\s*)?\{\s*["}]`)

// findTable returns nil unless a header of messages comes before any JSON.
func findTable(text *bufio.Reader) *sheet.Table {
	// JSON on a pipe must not be held back until a whole head has come.
	for n := 1; n < sheet.HeadBytes; n = text.Buffered() + 1 {
		_, err := text.Peek(n)
		if ahead, _ := text.Peek(min(text.Buffered(), sheet.HeadBytes)); err != nil || jsonLine.Match(ahead) {
			break
		}
	}
	head, _ := text.Peek(min(text.Buffered(), sheet.HeadBytes))
	if at := jsonLine.FindIndex(head); at != nil {
		head = head[:at[0]]
	}
	return helpdesk.Find(text, bytes.Clone(head))
}

func readTable(table *sheet.Table, emit emitter) {
	table.MaxBytes = maxRecordBytes
	for chat, err := range helpdesk.Read(table) {
		record := Record{Line: chat.Line}
		if err == nil {
			record.Transcript = &Transcript{ConversationID: chat.ID, Messages: chat.Messages}
		}
		if !emit(record, err) {
			return
		}
	}
}
