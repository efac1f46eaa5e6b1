package helpdesk

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/files/sheet"
)

const attachmentText = "[attachment]"

// message is a row that was said to someone.
type message struct {
	line int
	text string
	// author is the row's word for who wrote it, kind its key for what it is, and side what its direction says.
	author, kind string
	side         conversation.Role
	at           moment
	position     float64

	// role is known once the whole table is. It stays empty for an event.
	role conversation.Role
}

var (
	// A spreadsheet or a data frame takes an id for a number, and writes it as one.
	wholeNumber = regexp.MustCompile(`^(\d+)[.,]00?$`)
	rounded     = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$`)

	noteKind  = regexp.MustCompile(`note|internal|private|whisper`)
	eventKind = []string{"activity", "event", "log"}
	lineEnds  = strings.NewReplacer("\r\n", "\n", "\r", "\n")

	// Spreadsheets write truth values in their user's language.
	yes = strings.Fields("true t yes y 1 wahr vrai verdadero vero verdadeiro waar")
	no  = strings.Fields("false f no n 0 falsch faux falso onwaar")
)

func conversationID(cell string) (string, error) {
	if cell == "" {
		return "", errors.New("the row has no conversation id: fill it in, or remove the row")
	}
	if rounded.MatchString(cell) {
		return "", fmt.Errorf("a spreadsheet has rounded the conversation id to %.40q: export again, and open that column as text", cell)
	}
	return plainNumber(cell), nil
}

func plainNumber(cell string) string { return wholeNumber.ReplaceAllString(cell, "$1") }

// add keeps a row, unless it is empty, an internal note or an event.
func (t *thread) add(columns *layout, row sheet.Row) (err error) {
	cell := func(c column) string { return columns.cell(row, c) }
	m := message{line: row.Line, text: lineEnds.Replace(cell(textColumn)), kind: key(cell(kindColumn))}
	if m.text == "" && !slices.Contains([]string{"", "0", "false", "null", "no", "none"}, key(cell(attachmentColumn))) {
		m.text = attachmentText
	}
	// HubSpot's comments are notes, and unlike its messages have no direction.
	isComment := m.kind == "comment" && columns[directionColumn] != nil && cell(directionColumn) == ""
	if m.text == "" || isComment || noteKind.MatchString(m.kind) || slices.Contains(eventKind, m.kind) {
		return nil
	}
	private, _, privateErr := truth(cell(privateColumn), "private")
	public, stated, publicErr := truth(cell(publicColumn), "public")
	incoming, directed, incomingErr := truth(cell(incomingColumn), "incoming")
	if err := cmp.Or(privateErr, publicErr, incomingErr); err != nil || private || stated && !public {
		return err
	}

	m.author, m.side = cell(roleColumn), cmp.Or(sideOf(key(cell(directionColumn))), sideOf(m.kind))
	if directed && incoming {
		m.side = conversation.RoleUser
	} else if directed {
		m.side = conversation.RoleAssistant
	}
	if columns[roleColumn] == nil && m.side == "" {
		m.author = cmp.Or(cell(directionColumn), cell(kindColumn))
	}
	if columns[timeColumn] != nil || columns[dateColumn] != nil {
		if m.at, err = readMoment(cell(dateColumn), cell(timeColumn)); err != nil {
			return err
		}
	}
	if columns[positionColumn] != nil {
		if m.position, err = strconv.ParseFloat(plainNumber(cell(positionColumn)), 64); err != nil {
			return fmt.Errorf("the position %.40q is no number: correct it, or rename the column", cell(positionColumn))
		}
	}
	t.rows = append(t.rows, m)
	return nil
}

// truth reads whether a row is as its column's name says. An empty cell states nothing.
func truth(cell, name string) (value, stated bool, err error) {
	switch word := key(plainNumber(cell)); {
	case word == "":
		return false, false, nil
	case slices.Contains(yes, word), slices.Contains(no, word):
		return slices.Contains(yes, word), true, nil
	case name != "incoming" && (word == "public" || word == "external" || noteKind.MatchString(word)):
		return noteKind.MatchString(word) == (name == "private"), true, nil
	}
	return false, false, fmt.Errorf("%.40q does not say whether the message is %s: write true or false", cell, name)
}
