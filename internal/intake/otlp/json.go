package otlp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
)

// jsonWalk checks that each value has the type of its field. It follows the
// structure and leaves the finer points of syntax to a validator, which is safe
// to run once the depth is known.
type jsonWalk struct {
	*tally
	at int
	// out, unless nil, is the body up to copied with its scalars spelled plainly.
	out    []byte
	copied int
}

func (t *tally) screenJSON(root *message) error {
	t.body = bytes.TrimSpace(bytes.TrimPrefix(t.body, []byte("\uFEFF")))
	if len(t.body) == 0 {
		return nil
	}
	w := jsonWalk{tally: t}
	if err := w.object("the request", root, 1); err != nil {
		return err
	}
	if w.at < len(t.body) {
		return w.unexpected()
	}
	if !gjson.ValidBytes(t.body) {
		return fmt.Errorf("invalid JSON: %w", json.Unmarshal(t.body, &struct{}{}))
	}
	return nil
}

// plainJSON returns the body as pdata can read it. A plain spelling may be the longer one, so
// it takes a copy, which a second walk makes once the caller has had the chance to claim memory.
func (r Request) plainJSON() ([]byte, error) {
	if r.plainBytes == 0 {
		return r.body, nil
	}
	w := jsonWalk{tally: &tally{Request{body: r.body, limits: r.limits}}, out: make([]byte, 0, len(r.body)+r.plainBytes)}
	err := w.object("the request", r.signal.root, 1)
	return append(w.out, r.body[w.copied:]...), err
}

func (w *jsonWalk) object(name string, m *message, depth int) error {
	if depth > w.limits.Depth {
		return w.tooDeep()
	}
	if !w.take('{') {
		return fmt.Errorf("%s must be a JSON object", name)
	}
	originBytes, keptBefore := 0, w.kept()
	for first := true; !w.take('}'); first = false {
		if !first && !w.take(',') || w.peek() != '"' {
			return w.unexpected()
		}
		key := w.token()
		if !w.take(':') {
			return w.unexpected()
		}
		f, start := m.lookUp(key), w.at
		var err error
		switch {
		case len(key) == len(`""`):
			err = errors.New("a field has no name") // pdata would take it for the end of the object.
		case f == nil:
			err = w.skip(w.limits.Depth)
		case w.peek() == 'n':
			// Null means unset, but pdata refuses it for numbers. It skips a renamed field.
			fill(key[1:len(key)-1], '_')
			w.token()
		case f.repeated:
			err = w.array(f, depth)
		default:
			err = w.value(f, depth)
		}
		if err != nil {
			return err
		}
		if f != nil && f.role == roleOrigin {
			originBytes += w.at - start
		}
	}
	w.RepeatedBytes += int64(originBytes) * int64(w.kept()-keptBefore)
	return nil
}

func (m *message) lookUp(quoted []byte) *field {
	if bytes.IndexByte(quoted, '\\') >= 0 {
		return m.byName[gjson.ParseBytes(quoted).Str]
	}
	return m.byName[string(quoted[1:len(quoted)-1])]
}

func (w *jsonWalk) array(f *field, depth int) error {
	if !w.take('[') {
		return fmt.Errorf("%s must be a JSON array", f.name)
	}
	anyKept := false
	for first := true; !w.take(']'); first = false {
		comma := w.at
		if !first && !w.take(',') {
			return w.unexpected()
		}
		if !anyKept {
			fill(w.body[comma:w.at], ' ') // All before it was cut out.
		}
		if err := w.count(f); err != nil {
			return err
		}
		start := w.at
		err := w.value(f, depth)
		if err == nil {
			anyKept = true
			continue
		}
		if !w.reject(f, err) {
			return err
		}
		w.at = start
		if err := w.skip(len(w.body)); err != nil {
			return err
		}
		fill(w.body[comma:w.at], ' ')
	}
	return nil
}

func (w *jsonWalk) value(f *field, depth int) error {
	if f.message != nil {
		return w.object(f.name, f.message, depth+1)
	}
	token := w.token()
	if f.accepts(token) {
		return nil
	}
	plain := f.plain(token)
	if !f.accepts(plain) {
		return f.refusal(token)
	}
	w.replace(token, plain)
	return nil
}

// replace has pdata read plain in place of the token that was just passed.
func (w *jsonWalk) replace(token, plain []byte) {
	w.plainBytes += len(plain)
	if w.out != nil {
		w.out = append(append(w.out, w.body[w.copied:w.at-len(token)]...), plain...)
		w.copied = w.at
	}
}

// skip passes over one value of any shape, without recursion.
func (w *jsonWalk) skip(maxDepth int) error {
	for depth := 0; ; {
		switch w.peek() {
		case '{', '[':
			w.at++
			if depth++; depth > maxDepth {
				return w.tooDeep()
			}
		case '}', ']':
			depth--
			fallthrough
		case ',', ':':
			w.at++
		default:
			token := w.token()
			if len(token) == 0 {
				return w.unexpected()
			}
			if overflows(token) { // pdata parses even the numbers that it skips.
				w.replace(token, []byte("0"))
			}
		}
		if depth <= 0 {
			return nil
		}
	}
}

// token passes over a string, number or literal and returns it. It is empty at
// punctuation, at the end, and for a string that never closes.
func (w *jsonWalk) token() []byte {
	first := w.peek()
	rest := w.body[w.at:]
	length := 0
	if first != '"' {
		for length < len(rest) && !endsLiteral(rest[length]) {
			length++
		}
	} else if length = stringLength(rest); length == 0 {
		w.at = len(w.body)
	}
	w.at += length
	return rest[:length]
}

func endsLiteral(c byte) bool {
	return c <= ' ' || c == ',' || c == ':' || c == '"' || c == '{' || c == '}' || c == '[' || c == ']'
}

// stringLength measures the string that b starts with; 0 if it never closes.
func stringLength(b []byte) int {
	for end := 1; ; end++ {
		i := bytes.IndexByte(b[end:], '"')
		if i < 0 {
			return 0
		}
		end += i
		escapes := 0
		for b[end-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return end + 1
		}
	}
}

// peek passes over white space and returns the next byte, or 0 at the end.
func (w *jsonWalk) peek() byte {
	for ; w.at < len(w.body); w.at++ {
		if c := w.body[w.at]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (w *jsonWalk) take(c byte) bool {
	if w.peek() != c {
		return false
	}
	w.at++
	return true
}

func (w *jsonWalk) unexpected() error {
	if w.peek(); w.at == len(w.body) {
		return errors.New("invalid JSON: it is cut short")
	}
	return fmt.Errorf("invalid JSON: unexpected %q at byte %d", w.body[w.at], w.at+1)
}

func fill(b []byte, c byte) {
	for i := range b {
		b[i] = c
	}
}
