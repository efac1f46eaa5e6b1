package helpdesk

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/collector-evaluator/collector-evaluator/internal/files/sheet"
)

type column int

const (
	conversationColumn column = iota
	textColumn
	roleColumn
	kindColumn
	directionColumn
	incomingColumn
	privateColumn
	publicColumn
	timeColumn
	dateColumn
	positionColumn
	attachmentColumn
	columnCount
)

// headings are each column's names, the surest first. Those in one string are equally sure.
var headings = [columnCount][]string{
	conversationColumn: {
		"conversationid convid ticketid ticketnumber ticketno caseid casenumber",
		"chatid threadid conversationsthreadid sessionid dialogid dialogueid",
		"conversation ticket chat thread session",
	},
	textColumn: {"plainbody bodytext plaintext textbody", "text body content message utterance", "comment htmlbody bodyhtml"},
	roleColumn: {
		"role authortype authorrole sendertype senderrole actortype participanttype participantrole fromtype speakerrole",
		"usertype userrole updaterrole speaker",
		"sender author from sentby actor who",
	},
	kindColumn:       {"parttype eventtype", "type kind"},
	directionColumn:  {"direction"},
	incomingColumn:   {"incoming isincoming inbound isinbound"},
	privateColumn:    {"private isprivate internal isinternal isnote"},
	publicColumn:     {"public ispublic", "visibility"},
	timeColumn:       {"sentat senttime sendtime sentdate datesent", "createdat createdtime createddate createdon created createtime createdate datecreated", "timestamp datetime", "time"},
	dateColumn:       {"date"},
	positionColumn:   {"position sequence seq", "turn"},
	attachmentColumn: {"attachments attachment attachmenturl attachmenturls"},
}

var columnNames = [columnCount]string{
	"conversation", "text", "role", "kind of message", "direction", "direction", "privacy", "privacy", "time", "date", "position", "attachments",
}

// ownPrefixes mark a column as the message's own, where its ticket has one of the same name.
var ownPrefixes = []string{"message", "msg", "comment", "conversationpart", "part"}

// key reduces a heading or a word to its lower-case letters and digits, less a remark such as "(UTC)".
func key(text string) string {
	text, _, _ = strings.Cut(text, "(")
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

type meaning struct {
	column column
	// doubt ranks the headings for one column.
	doubt int
}

var meanings = func() map[string]meaning {
	all := map[string]meaning{}
	for c, ranks := range headings {
		for rank, names := range ranks {
			for name := range strings.FieldsSeq(names) {
				all[name] = meaning{column(c), 2*rank + 1}
				for _, prefix := range ownPrefixes {
					all[prefix+name] = meaning{column(c), 2 * rank}
				}
			}
		}
	}
	for _, name := range []string{"messageindex", "messagenumber", "messageorder", "turnindex", "turnnumber"} {
		all[name] = meaning{positionColumn, 1}
	}
	return all
}()

// layout holds the places of each column's surest headings.
type layout [columnCount][]int

func layoutOf(header []string) (l layout) {
	var least [columnCount]int
	for i, name := range header {
		switch m, known := meanings[key(name)]; {
		case !known:
		case l[m.column] == nil || m.doubt < least[m.column]:
			l[m.column], least[m.column] = []int{i}, m.doubt
		case m.doubt == least[m.column]:
			l[m.column] = append(l[m.column], i)
		}
	}
	return l
}

// missing names the needed columns that there are not.
func (l *layout) missing() (names []string) {
	if l[conversationColumn] == nil {
		names = append(names, "conversation_id")
	}
	if len(slices.Concat(l[roleColumn], l[kindColumn], l[directionColumn], l[incomingColumn])) == 0 {
		names = append(names, "role")
	}
	if l[textColumn] == nil {
		names = append(names, "text")
	}
	return names
}

func (l *layout) check(header []string) error {
	if names := l.missing(); names != nil {
		return fmt.Errorf("a table needs a row for each message, and none of the columns %.40q is known as its %s: name that column %[2]s",
			header[:min(len(header), 20)], names[0])
	}
	for c, places := range l {
		if len(places) > 1 {
			return fmt.Errorf("both %.40q and %.40q could be the column for the %s: remove or rename the one that is not",
				header[places[0]], header[places[1]], columnNames[c])
		}
	}
	return nil
}

func (l *layout) cell(row sheet.Row, c column) string {
	if l[c] == nil {
		return ""
	}
	return strings.TrimSpace(row.Cells[l[c][0]])
}

// Find returns the table of messages whose header is in head, or nil. Failing a
// whole header it takes one that lacks a column, so that [Read] can name that.
func Find(text *bufio.Reader, head []byte) *sheet.Table {
	for lacking := range 2 {
		table := sheet.Find(text, head, func(names []string) bool {
			l := layoutOf(names)
			return len(l.missing()) <= lacking
		})
		if table != nil {
			return table
		}
	}
	return nil
}
