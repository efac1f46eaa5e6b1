package prompt

import (
	"strings"
	"testing"
)

var questions = map[string]string{
	"Use these notes.\n\nNotes:\nTents are £9.\n\nQuestion: Price?\nAnswer:":       "Price?",
	"Context:\nTents are £9.\n\nUser question: Two things.\nPrice: how much?":      "Two things.\nPrice: how much?",
	"Use the context.\nQuestion: Price? \nContext: Tents are £9. \nAnswer:":        "Price?",
	"Context:\nQuestion: Open?\nAnswer: Yes.\n\nQuestion: Price?":                  "Price?",
	"<context>\nTents are £9.\n</context>\n<question>Price?</question>\nBe brief.": "Price?",
	"<documents>\nTents are £9.\n</documents>\n<query>\nPrice?\n</query>":          "Price?",
	"## Sources\r\nTents are £9.\r\n\r\n## Question\r\nPrice?":                     "Price?",
	"Human: Any tents?\nAI: Two.\nHuman: Price?\nAI:":                              "Price?",
	"Question: Price?": "",
	"Context: I camp a lot.\nQuestion: which tent?":               "",
	"Is this rude?\n\nCustomer: Any tents?\nAssistant: No.":       "",
	"My notes:\ntent, stove\n\nWhat did I forget?":                "",
	"{\n \"context\": \"tents\",\n\n \"question\": \"Price?\"\n}": "",
	"Why does this fail?\n\nInput: [1, 2]\nResults: none":         "",
}

func TestQuestion(t *testing.T) {
	for text, want := range questions {
		if got, _ := Question(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzQuestion(f *testing.F) {
	for text := range questions {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		question, _ := Question(text)
		for _, found := range []string{question, Quoted(text), Material(text)} {
			if !strings.Contains(text, found) {
				t.Fatalf("%q is not in %q", found, text)
			}
			HasSlot(text, found)
		}
	})
}
