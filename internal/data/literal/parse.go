package literal

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// Past these limits a literal is read as if it had been cut there, which
// bounds the stack and the memory that one attribute can claim.
const (
	maxDepth  = 64
	maxValues = 200_000
)

// Parse reads JSON or a Python repr. Of a literal that ends early it returns
// what there is, marked Cut. It reports false for any other text.
func Parse(text string) (Value, bool) { return parse(text, 0) }

// Leading reads the literal that a text begins with, whatever follows it.
func Leading(text string) Value {
	value, _ := leading(text, 1)
	return value
}

// parse allows what only Python writes at any depth but zero.
func parse(text string, depth int) (Value, bool) {
	value, rest := leading(text, depth)
	if value.Kind == Missing || rest && !value.Cut {
		return Value{}, false
	}
	return value, true
}

func leading(text string, depth int) (value Value, rest bool) {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	*p = parser{text: text, open: p.open}
	if value = p.value(depth); p.invalid {
		return Value{}, false
	}
	return value, p.skipSpace()
}

// parsers keeps the stacks of open items, which would be a third of all that
// parsing allocates.
var parsers = sync.Pool{New: func() any { return new(parser) }}

type parser struct {
	text    string
	at      int
	values  int
	invalid bool
	// open holds the items of all unfinished containers, so that each
	// container is allocated once, at its final size.
	open []Value
}

// skipSpace reports whether any text is left.
func (p *parser) skipSpace() bool {
	for p.at < len(p.text) && p.text[p.at] <= ' ' && p.text[p.at] != 0 {
		p.at++
	}
	return p.at < len(p.text)
}

func (p *parser) fail() Value {
	p.invalid = true
	return Value{Cut: true}
}

func (p *parser) value(depth int) Value {
	if p.values++; !p.skipSpace() || depth > maxDepth || p.values > maxValues {
		return Value{Cut: true}
	}
	switch c := p.text[p.at]; {
	case c == '"', c == '\'' && depth > 0:
		return p.quoted()
	case c == '{':
		return p.container(Object, '}', depth)
	case c == '[':
		return p.container(Array, ']', depth)
	case c == '(' && depth > 0:
		return p.container(Array, ')', depth)
	case c == '<' && depth > 0:
		return p.opaque()
	}
	return p.bare(depth)
}

// bare reads a number, a keyword or a Python constructor call.
func (p *parser) bare(depth int) Value {
	word := p.word()
	atEnd := p.at == len(p.text)
	switch {
	case word == "":
		return p.fail()
	case atEnd && depth > 0:
		return Value{Cut: true}
	case word == "null", word == "None" && depth > 0:
		return Value{Kind: Null}
	case word == "true", word == "false", depth > 0 && (word == "True" || word == "False"):
		return Value{Kind: Bool, Text: strings.ToLower(word)}
	case IsNumber(word):
		return Value{Kind: Number, Text: word}
	case depth == 0:
		return p.fail()
	case p.text[p.at] == '(':
		object := p.container(Object, ')', depth)
		object.Text = word
		return object
	case word == "b" && (p.text[p.at] == '\'' || p.text[p.at] == '"'):
		return p.quoted()
	case slices.Contains([]string{"NaN", "Infinity", "-Infinity", "nan", "inf", "-inf", "..."}, word):
		return Of(word)
	}
	return p.fail()
}

func (p *parser) word() string {
	start := p.at
	for ; p.at < len(p.text); p.at++ {
		c := p.text[p.at]
		if letter := c | 0x20; (letter < 'a' || letter > 'z') && (c < '0' || c > '9') && c != '_' && c != '.' && c != '-' && c != '+' {
			break
		}
	}
	return p.text[start:p.at]
}

// IsNumber says whether text is a number as JSON writes them.
func IsNumber(text string) bool {
	const digits = "0123456789"
	whole := strings.TrimPrefix(text, "-")
	rest := strings.TrimLeft(whole, digits)
	if n := len(whole) - len(rest); n == 0 || n > 1 && whole[0] == '0' {
		return false
	}
	if fraction, ok := strings.CutPrefix(rest, "."); ok {
		if rest = strings.TrimLeft(fraction, digits); rest == fraction {
			return false
		}
	}
	if rest == "" || rest[0]|0x20 != 'e' {
		return rest == ""
	}
	if rest = rest[1:]; rest != "" && (rest[0] == '+' || rest[0] == '-') {
		rest = rest[1:]
	}
	return rest != "" && strings.TrimLeft(rest, digits) == ""
}

func (p *parser) container(kind Kind, closer byte, depth int) Value {
	p.at++
	base := len(p.open)
	cut := true
	for p.skipSpace() {
		if p.text[p.at] == closer {
			p.at++
			cut = false
			break
		}
		item := p.item(kind, closer, depth+1)
		if item.Kind != Missing {
			p.open = append(p.open, item)
		}
		if item.Cut || !p.skipSpace() {
			break
		}
		if p.text[p.at] == ',' {
			p.at++
		} else if p.text[p.at] != closer {
			p.fail()
			break
		}
	}
	items := slices.Clone(p.open[base:])
	clear(p.open[base:])
	p.open = p.open[:base]
	return Value{Kind: kind, Items: items, Cut: cut}
}

func (p *parser) item(kind Kind, closer byte, depth int) Value {
	var key string
	switch {
	case kind == Object && closer == ')':
		start := p.at
		if key = p.word(); strings.HasPrefix(p.text[p.at:], "=") {
			p.at++
		} else {
			key, p.at = "", start // a positional argument
		}
	case kind == Object:
		name := p.value(depth)
		if name.Cut || !p.skipSpace() {
			return Value{Cut: true}
		}
		if p.text[p.at] != ':' {
			return p.fail()
		}
		p.at++
		key = name.Text
	}
	item := p.value(depth)
	item.Key = key
	return item
}

// opaque reads Python's <...> for an object without a repr.
func (p *parser) opaque() Value {
	start, open := p.at, 0
	for p.at < len(p.text) {
		c := p.text[p.at]
		p.at++
		switch c {
		case '<':
			open++
		case '>':
			if open--; open == 0 {
				return Of(p.text[start:p.at])
			}
		}
	}
	return p.fail()
}

func (p *parser) quoted() Value {
	quote := p.text[p.at]
	p.at++
	start := p.at
	for {
		next := strings.IndexByte(p.text[p.at:], quote)
		if next < 0 {
			p.at = len(p.text)
			return Value{Kind: String, Text: unescape(p.text[start:]), Cut: true}
		}
		end := p.at + next
		p.at = end + 1
		if slashes := end - start - len(strings.TrimRight(p.text[start:end], `\`)); slashes%2 == 0 {
			return Of(unescape(p.text[start:end]))
		}
	}
}

func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for {
		plain, rest, _ := strings.Cut(text, `\`)
		out.WriteString(plain)
		if rest == "" {
			return out.String()
		}
		text = rest[1:]
		if i := strings.IndexByte("ntrbf", rest[0]); i >= 0 {
			out.WriteByte("\n\t\r\b\f"[i])
		} else if i := strings.IndexByte("xuU", rest[0]); i >= 0 {
			text = writeCodePoint(&out, text, 2<<i)
		} else {
			out.WriteByte(rest[0])
		}
	}
}

// writeCodePoint decodes the hex digits that text begins with and returns the
// rest. What is no character, such as half a surrogate pair, becomes an invalid
// byte, so that it is repaired and flagged like any other.
func writeCodePoint(out *strings.Builder, text string, digits int) string {
	if len(text) < digits {
		return ""
	}
	r := hexRune(text[:digits])
	text = text[digits:]
	if utf16.IsSurrogate(r) && len(text) >= 6 && strings.HasPrefix(text, `\u`) {
		if pair := utf16.DecodeRune(r, hexRune(text[2:6])); pair != utf8.RuneError {
			r, text = pair, text[6:]
		}
	}
	if utf8.ValidRune(r) {
		out.WriteRune(r)
	} else {
		out.WriteByte(0xff)
	}
	return text
}

func hexRune(digits string) rune {
	n, err := strconv.ParseInt(digits, 16, 32)
	if err != nil {
		return -1
	}
	return rune(n)
}
