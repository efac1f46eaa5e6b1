package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

const (
	chatA = `{"conversation_id":"a","goal":"refund","messages":[{"role":"user","content":"Où est {ma} \"commande\"? \\"},{"role":"assistant","content":"Demain.","tool_calls":[{"name":"find","arguments":{"n":[1,2]}}]}]}`
	chatB = `{"conversation_id":7,"messages":[{"role":"user","content":"ok"}],"labels":{"good":true}}`
	span  = `{"traceId":"5B8EFFF798038103D269B633813FC60C","spanId":"eee19b7ec3c1b174"}`
	logs  = `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{},{}]}]}]}`
)

func traces(spans ...string) string {
	return `{"resourceSpans":[{"scopeSpans":[{"spans":[` + strings.Join(spans, ",") + `]}]}]}`
}

func pretty(text string) string {
	var b bytes.Buffer
	if err := json.Indent(&b, []byte(text), "", "  "); err != nil {
		panic(err)
	}
	return b.String()
}

// outline describes all that Read yields, a line each.
func outline(r io.Reader) (lines []string) {
	for record, err := range Read("f", r) {
		switch {
		case err != nil:
			lines = append(lines, err.Error())
		case record.Traces != nil:
			lines = append(lines, fmt.Sprintf("f:%d: %d spans", record.Line, record.Traces.SpanCount()))
		case record.Logs != nil:
			lines = append(lines, fmt.Sprintf("f:%d: %d logs", record.Line, record.Logs.LogRecordCount()))
		default:
			lines = append(lines, fmt.Sprintf("f:%d: chat %s", record.Line, record.Transcript.ConversationID))
		}
	}
	return lines
}

func transcripts(t *testing.T, text string) (all []*Transcript) {
	t.Helper()
	for record, err := range Read("f", iotest.OneByteReader(strings.NewReader(text))) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, record.Transcript)
	}
	return all
}

func marshal(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func TestEveryLayoutGivesTheSameTranscripts(t *testing.T) {
	const want = `[{"ConversationID":"a","Goal":"refund","Messages":[{"role":"user","content":"Où est {ma} \"commande\"? \\"},` +
		`{"role":"assistant","content":"Demain.","tool_calls":[{"name":"find","arguments":{"n":[1,2]},"result":null}]}],"Tools":null,"Labels":null},` +
		`{"ConversationID":"7","Goal":"","Messages":[{"role":"user","content":"ok"}],"Tools":null,"Labels":{"good":true}}]`
	clean := chatA + "\n" + chatB + "\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"lines":        clean,
		"windows":      "\uFEFF\r\n" + chatA + " \r\n\r\n" + chatB,
		"utf-16":       utf16,
		"joined files": "\uFEFF" + chatA + "\n\uFEFF" + chatB,
		"pretty":       pretty(chatA) + "\n" + pretty(chatB),
		"array":        "[" + chatA + "," + chatB + "]",
		"pretty array": strings.ReplaceAll(pretty("["+chatA+","+chatB+"]"), "\n", "\r\n"),
		"unindented":   strings.ReplaceAll(clean, `{"role"`, "\n"+`{"role"`),
		"other roles":  strings.NewReplacer(`"user"`, `"Human"`, `"assistant"`, `" AI"`, `:7,`, `:7.0,`).Replace(clean),
	} {
		t.Run(name, func(t *testing.T) {
			if got := marshal(transcripts(t, text)); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestMessages(t *testing.T) {
	for given, want := range map[string]string{
		`{"role":"developer","content":null}`: `{"role":"system","content":""}`,
		`{"type":"human","content":42}`:       `{"role":"user","content":"42"}`,
		`{"role":"user","content":[{"type":"text","text":"see"},{"type":"image_url","image_url":{"url":"data:"}},"{\"text\":\"x\"}"]}`: `{"role":"user","content":"see\n[image]\n{\"text\":\"x\"}"}`,

		`{"role":"ai","content":null,"refusal":"No."}`:                                       `{"role":"assistant","content":"No."}`,
		`{"role":"ai","content":"","context":"p","metadata":{"k":1}}`:                        `{"role":"assistant","content":"","context":["p"],"metadata":{"k":1}}`,
		`{"role":"ai","context":["p"]}`:                                                      `{"role":"assistant","content":"","context":["p"]}`,
		`{"role":"ai","content":"","context":[{"text":"p"},null,"q"]}`:                       `{"role":"assistant","content":"","context":["p","q"]}`,
		`{"role":"ai","tool_calls":[{"id":1,"function":{"name":"f","arguments":"{ }"}}]}`:    `{"role":"assistant","content":"","tool_calls":[{"id":"1","name":"f","arguments":{},"result":null}]}`,
		`{"role":"ai","function_call":{"name":"f","arguments":"{cut"}}`:                      `{"role":"assistant","content":"","tool_calls":[{"id":"f","name":"f","arguments":"{cut","result":null}]}`,
		`{"role":"function","name":"f","content":[{"type":"order", "text":"late"}]}`:         `{"role":"tool","content":"[{\"type\":\"order\",\"text\":\"late\"}]","tool_call_id":"f"}`,
		`{"role":"tool","tool_call_id":"c","content":[]}`:                                    `{"role":"tool","content":"[]","tool_call_id":"c"}`,
		`{"role":"ai","content":[{"type":"thinking"},{"type":"tool_use","name":"f"}]}`:       `{"role":"assistant","content":"","tool_calls":[{"name":"f","arguments":null,"result":null}]}`,
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"r"}]}`: `{"role":"tool","content":"r","tool_call_id":"c"}`,

		`{"from":"gpt","value":"<think>\nHm.\n</think>\n\nYes."}`:                     `{"role":"assistant","content":"Yes."}`,
		`{"from":"human","value":"<think>kept</think>"}`:                              `{"role":"user","content":"\u003cthink\u003ekept\u003c/think\u003e"}`,
		`{"from":"function_call","value":"{\"name\":\"f\",\"arguments\":{\"n\":1}}"}`: `{"role":"assistant","content":"","tool_calls":[{"name":"f","arguments":{"n":1},"result":null}]}`,
		`{"from":"observation","value":"4"}`:                                          `{"role":"tool","content":"4"}`,
		`{"role":"model","parts":[{"text":"Wait."},{"functionCall":{"name":"f"}}]}`:   `{"role":"assistant","content":"Wait.","tool_calls":[{"name":"f","arguments":null,"result":null}]}`,

		`{"role":"assistant","content":[{"type":"tool-call","toolCallId":"c","toolName":"f","input":{"n":1}}]}`:              `{"role":"assistant","content":"","tool_calls":[{"id":"c","name":"f","arguments":{"n":1},"result":null}]}`,
		`{"role":"tool","content":[{"type":"tool-result","toolCallId":"c","output":{"type":"json","value":{"n":4}}}]}`:       `{"role":"tool","content":"{\"n\":4}","tool_call_id":"c"}`,
		`{"role":"assistant","parts":[{"type":"tool-f","toolCallId":"c","state":"output-available","input":{},"output":4}]}`: `{"role":"assistant","content":"","tool_calls":[{"id":"c","name":"f","arguments":{},"result":4}]}`,
	} {
		if got := marshal(transcripts(t, `{"messages":[`+given+`]}`)[0].Messages); got != "["+want+"]" {
			t.Errorf("%s\ngot   %s\nwant  %s", given, got, want)
		}
	}
}

func TestToolDefinitionsReachTheTurns(t *testing.T) {
	const tools = `[{"type":"function","function":{"name":"a","description":"d","parameters":{"type": "object"}}},{"name":"b","input_schema":{}},"c"]`
	const want = `[{"name":"a","description":"d","schema":{"type":"object"}},{"name":"b","schema":{}},{"name":"c"}]`
	batch := transcripts(t, `{"tools":`+tools+`,"messages":[{"role":"user","content":"hi"}]}`)[0].Batch()
	if got := marshal(batch.Turns[0].Tools); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestALineCutAnywhereLosesOnlyItself(t *testing.T) {
	for _, whole := range []string{chatA, traces(span)} {
		for end := 1; end < len(whole); end++ {
			got := outline(strings.NewReader(chatB + "\n" + whole[:end] + "\n" + chatA + "\n" + logs))
			if len(got) != 4 || !strings.HasPrefix(got[1], "f:2: invalid JSON") || got[0] != "f:1: chat 7" || got[2] != "f:3: chat a" || got[3] != "f:4: 2 logs" {
				t.Fatalf("after %s\ngot %q", whole[:end], got)
			}
		}
	}
}

var faults = map[string][]string{
	"[INFO] up\n" + chatB:                                      {"f:1: expected a JSON object", "f:2: chat 7"},
	"{\"a\":\n\n" + chatB:                                      {"f:1: invalid JSON", "f:3: chat 7"},
	"{\"messages\":[\nnonsense\n" + chatB:                      {"f:2: invalid JSON", "f:3: chat 7"},
	strings.Replace(pretty(chatB), `"ok"`, `ok`, 1) + chatA:    {"f:6: invalid JSON", "f:12: chat a"},
	"[\n" + chatB + ",\n3,\n" + chatA:                          {"f:2: chat 7", "f:3: expected", "f:4: chat a", "f:1: the array"},
	`{"turns":[]}`:                                             {`f:1: expected a transcript with a "messages"`},
	`{"messages":[{"role":"narrator","content":""}]}`:          {`f:1: message 1: role "narrator"`},
	`{"messages":[{"role":"user","body":"hi"}]}`:               {`f:1: message 1: it has neither "content"`},
	`{"messages":[{"role":"ai","body":"hi","context":["p"]}]}`: {`f:1: message 1: it has neither "content"`},
	`[{"role":"user","content":"hi"}]`:                         {"f:1: this is a single message"},
	"\n\xcb\x07\n\"\n\x1e\n":                                   {"f:2: this is not JSON text"},
	"\x00\x00\n" + chatB + "\n\x01\n" + chatA:                  {"f:1: expected", "f:2: chat 7", "f:3: expected", "f:4: chat a"},
	`{"messages":[],"labels":[1]}`:                             {"f:1: labels"},
	`{"messages":[],"conversation_id":{}}`:                     {"f:1: conversation_id"},
	`{"messages":[],"goal":"caf` + "\xe9" + `"}`:               {"f:1: the text is not UTF-8"},
	`{"messages":` + strings.Repeat("[", 5000) + "\n" + chatB:  {"f:1: values are nested", "f:2: chat 7"},
	"\x1f\x8b\x08\n\x01\n":                                     {"f:1: this is not JSON text"},
	traces(span, `{"traceId":"q80="}`, `{}`) + "\n" + `{"resourceMetrics":[]}` + "\n" + pretty(traces(span)): {
		"f:1: 1 spans", "f:1: 2 of 3 spans were left out: traceId", "f:3: 1 spans",
	},
	traces(`{"attributes":[{"value":`+strings.Repeat(`{"arrayValue":{"values":[`, 200)+strings.Repeat(`]}}`, 200)+`}]}`, span): {
		"f:1: 1 spans", "f:1: 1 of 2 spans were left out: values are nested",
	},
}

func TestFaultsAreNamedAndReadingGoesOn(t *testing.T) {
	for text, want := range faults {
		if got := outline(strings.NewReader(text)); !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Errorf("%.80q\ngot  %q\nwant %q", text, got, want)
		}
	}
}

func TestAReadErrorIsReported(t *testing.T) {
	got := outline(io.MultiReader(strings.NewReader(chatB+"\n["), iotest.ErrReader(errors.New("disk fault"))))
	if want := []string{"f:1: chat 7", "f:2: disk fault"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnOversizedRecordIsPassedOver(t *testing.T) {
	var got []string
	for p := range split(strings.NewReader(chatA+"\n"+chatB), len(chatB)) {
		got = append(got, fmt.Sprint(p.line, len(p.text), p.err != nil))
	}
	if want := []string{fmt.Sprint(1, len(chatB), true), fmt.Sprint(2, len(chatB), false)}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(chatA + "\n" + pretty(chatB))
	for text := range faults {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// The leading newline keeps the text from choosing another encoding.
		text = "\n" + text + "\n" + chatB
		var last Record
		for record, err := range Read("f", strings.NewReader(text)) {
			if errors.Is(err, errBinary) {
				return
			}
			if err == nil {
				last = record
				marshal(record.Transcript)
			}
		}
		if last.Transcript == nil || last.Line != strings.Count(text, "\n")+1 {
			t.Errorf("the good line at the end was lost; the last record is %+v", last)
		}
	})
}
