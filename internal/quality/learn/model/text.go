package model

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

// How much is read, from the last turn backwards. These bound the time and memory of any subject.
const (
	messageWords, toolWords = 2500, 500
	wordsPerToolValue       = 80
	deepestToolValue        = 8
	// Of a long message, the start and the end are read.
	messageHeadBytes, messageTailBytes = 1500, 500
)

// Text is the words of a turn or a batch.
type Text struct {
	// Fingerprint tells a subject that a model was trained on.
	Fingerprint uint64
	// Its shape: the counts of turns and tool calls, and the mean bytes of a message.
	turns, inputs, replies, calls float64

	words    []word
	passages []passage
	// found has a feature's key in its upper half, and where it is in the lower.
	found []uint64
}

// passage is a string that was read.
type passage struct {
	source string
	// turn is an index into the turns, and end one into the words.
	turn, end int
}

// Read finds the features of turns. It looks only at what every source of turns gives alike.
func Read(conversationID string, turns []*conversation.Turn) *Text {
	t := &Text{turns: float64(len(turns))}
	said, size := []string{conversationID}, 0
	for _, turn := range turns {
		said, size = append(said, turn.Input, turn.Output), size+len(turn.Input)+len(turn.Output)
		t.inputs, t.replies = t.inputs+float64(len(turn.Input))/t.turns, t.replies+float64(len(turn.Output))/t.turns
		t.calls += float64(len(turn.ToolCalls))
	}
	t.Fingerprint = uint64(ids.Hash(said...))
	expected := min(size/4, messageWords) + min(int(t.calls)*wordsPerToolValue/2, toolWords)
	t.words, t.found = make([]word, 0, expected), make([]uint64, 0, 4*expected)

	inputs, replies := [][]part{{user, lateUser, lastUser}, {user, lateUser}, {user}}, [][]part{{assistant, lateAssistant, lastAssistant}, {assistant, lateAssistant}, {assistant}}
	for i, turn := range slices.Backward(turns) {
		replies = t.readMessage(i, turn.Output, replies)
		inputs = t.readMessage(i, turn.Input, inputs)
	}
	limit, parts := len(t.words)+toolWords, []part{tool, lastTool}
	for i, turn := range slices.Backward(turns) {
		t.add(i, turn.Error, join(0, 'e'), min(limit, len(t.words)+wordsPerToolValue), parts)
		for _, call := range slices.Backward(turn.ToolCalls) {
			name := t.add(i, call.Name, join(0, 'n'), limit, parts)
			t.add(i, call.Error, join(name, 'e'), min(limit, len(t.words)+wordsPerToolValue), parts)
			t.readValue(i, call.Result, name, limit, parts)
			t.readValue(i, call.Arguments, name, min(limit, len(t.words)+wordsPerToolValue/4), []part{tool})
			parts = parts[:1]
		}
	}
	slices.Sort(t.found)
	return t
}

// readMessage reads a message into the first of the lists of parts, and returns those for the messages before it.
func (t *Text) readMessage(turn int, message string, parts [][]part) [][]part {
	if strings.TrimSpace(message) == "" {
		return parts
	}
	if len(message) <= messageHeadBytes+messageTailBytes {
		t.add(turn, message, 0, messageWords, parts[0])
	} else {
		t.add(turn, message[:runeStart(message, messageHeadBytes)], 0, messageWords, parts[0])
		t.add(turn, message[runeStart(message, len(message)-messageTailBytes):], 1, messageWords, parts[0])
	}
	return parts[min(1, len(parts)-1):]
}

func runeStart(text string, at int) int {
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// readValue takes an object's keys in sorted order, since the database does not keep theirs.
func (t *Text) readValue(turn int, value json.RawMessage, name uint64, limit int, parts []part) {
	limit = min(limit, len(t.words)+wordsPerToolValue)
	var read func(value gjson.Result, after uint64, depth int)
	read = func(value gjson.Result, after uint64, depth int) {
		switch {
		case len(t.words) >= limit, depth > deepestToolValue:
		case value.IsArray():
			value.ForEach(func(_, element gjson.Result) bool {
				read(element, after, depth+1)
				return len(t.words) < limit
			})
		case value.IsObject():
			var members [][2]gjson.Result
			value.ForEach(func(key, member gjson.Result) bool {
				members = append(members, [2]gjson.Result{key, member})
				return true
			})
			slices.SortFunc(members, func(a, b [2]gjson.Result) int { return strings.Compare(a[0].Str, b[0].Str) })
			for _, member := range members {
				read(member[1], t.add(turn, member[0].Str, after, limit, parts), depth+1)
			}
		default:
			t.add(turn, value.String(), after, limit, parts)
		}
	}
	if len(t.words) < limit {
		read(gjson.ParseBytes(value), name, 0)
	}
}

// add finds the features of a string: its words, their stems, pairs of words and, in
// scripts without spaces, threes. Its first word pairs with after. It returns the last.
func (t *Text) add(turn int, source string, after uint64, limit int, parts []part) uint64 {
	first := len(t.words)
	if t.words = appendWords(t.words, source, limit); len(t.words) == first {
		return after
	}
	t.passages = append(t.passages, passage{source, turn, len(t.words)})
	note := func(hash uint64, last, length int) {
		for _, p := range parts {
			t.found = append(t.found, uint64(keyOf(p, hash))<<32|uint64(last)<<2|uint64(length))
		}
	}
	for i := first; i < len(t.words); i++ {
		w := t.words[i]
		note(w.hash, i, 1)
		note(join(after, w.hash), i, min(2, i-first+1))
		if w.stem != 0 {
			note(w.stem, i, 1)
		}
		if i >= first+2 && w.unspaced && t.words[i-1].unspaced && t.words[i-2].unspaced {
			note(join(join(t.words[i-2].hash, after), w.hash), i, 3)
		}
		after = w.hash
	}
	return after
}

// each visits the features in rising order, with the words of the first place where each was found.
func (t *Text) each(visit func(f Feature, from, to int)) {
	for i, next := 0, 0; i < len(t.found); i = next {
		for next < len(t.found) && t.found[next]>>32 == t.found[i]>>32 {
			next++
		}
		place := uint32(t.found[i])
		to := int(place>>2) + 1
		visit(Feature(t.found[i]>>32)<<countBits|Feature(min(next-i, len(repeats))-1), to-int(place&3), to)
	}
}

// Features returns the text's features in rising order.
func (t *Text) Features() []Feature {
	count := 0
	t.each(func(Feature, int, int) { count++ })
	features := make([]Feature, 0, count)
	t.each(func(f Feature, _, _ int) { features = append(features, f) })
	return features
}

// Shape returns the measures of the text that are not about its words.
func (t *Text) Shape() []float64 {
	return []float64{math.Log1p(t.turns), math.Log1p(t.inputs), math.Log1p(t.replies), math.Log1p(t.calls)}
}

// ShapeMeasures is the length of a Shape.
const ShapeMeasures = 4
