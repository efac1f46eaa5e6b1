package input

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/internal/files/sheet"
	"github.com/collector-evaluator/collector-evaluator/internal/intake/otlp"
)

const (
	byteOrderMark = "\uFEFF"
	// lookAhead is how much of a line is read to see whether it starts a record.
	lookAhead = 4 << 10
	// binaryBytes are common in protobuf and archives, and absent from text. NUL is
	// not among them, since a log that was rotated in place starts with a run of it.
	binaryBytes = "\x01\x02\x03\x04\x05\x06\x07\x08\x10\x12\x18"
)

// piece is the text of one would-be object, or the reason why there is none.
type piece struct {
	line  int
	text  []byte // valid until the next piece
	depth int    // of its deepest bracket
	err   error
}

// checkSyntax reports invalid JSON, and moves the piece's line to the fault.
func (p *piece) checkSyntax() error {
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(p.text, &struct{}{}))
	if !ok {
		return nil
	}
	p.line += bytes.Count(p.text[:max(syntax.Offset-1, 0)], []byte("\n"))
	return fmt.Errorf("invalid JSON: %w", syntax)
}

// checkText reports what would keep a transcript from being read as it was meant.
func (p *piece) checkText() error {
	if p.depth > otlp.MaxDepth {
		return fmt.Errorf("values are nested more than %d deep", otlp.MaxDepth)
	}
	if err := p.checkSyntax(); err != nil {
		return err
	}
	if !utf8.Valid(p.text) {
		return sheet.ErrNotUTF8
	}
	return nil
}

// splitter finds where objects start and end by their brackets. A json.Decoder
// could not go on after a broken one.
type splitter struct {
	in    *bufio.Reader
	limit int
	line  int
	text  []byte
	err   error // from in
}

func split(r io.Reader, limit int) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		s := &splitter{in: bufio.NewReaderSize(r, 64<<10), limit: limit, line: 1}
		arrayLine := 0 // where the open array began
		sawObject := false
		var start preamble
		for c, ok := s.next(); ok; c, ok = s.next() {
			switch {
			case c == '{':
				if sawObject = true; !start.report(yield) || !yield(s.object()) {
					return
				}
			case isSpace(c), c == ',':
			case c == '[' && arrayLine == 0 && s.opensArray():
				arrayLine = s.line
			case c == ']' && arrayLine != 0:
				arrayLine = 0
			case c == byteOrderMark[0] && bytes.HasPrefix(s.peekLine(), []byte(byteOrderMark[1:])):
				_, _ = s.in.Discard(len(byteOrderMark) - 1) // Files were joined with cat.
			default:
				p := s.junk(c)
				if bytes.HasSuffix(bytes.TrimSpace(p.text), []byte("]")) {
					arrayLine = 0
				}
				// Binary data would give an error for every chance newline.
				if !sawObject && bytes.ContainsAny(p.text, binaryBytes) {
					p.err = errBinary
				}
				if !sawObject && !errors.Is(p.err, errBinary) {
					start.add(p)
				} else if !yield(p) || errors.Is(p.err, errBinary) {
					return
				}
			}
		}
		if !start.report(yield) {
			return
		}
		if !errors.Is(s.err, io.EOF) {
			yield(piece{line: s.line, err: s.err})
		} else if arrayLine != 0 {
			yield(piece{line: arrayLine, err: errors.New("the array that starts here never closes: the file may be cut short")})
		}
	}
}

// preamble is the lines before the first object. They get one error, since
// they may be all the rows of a table whose header is not known.
type preamble struct {
	first piece
	lines int
}

func (a *preamble) add(p piece) {
	if a.lines++; a.lines == 1 {
		a.first = p
	}
}

func (a *preamble) report(yield func(piece) bool) bool {
	p, lines := a.first, a.lines
	if a.lines = 0; lines > 1 {
		p.err = fmt.Errorf("expected a JSON object, or a CSV header with columns such as conversation_id, role and text; found %d lines of neither, the first being %.80q",
			lines, bytes.TrimSpace(p.text))
	}
	return lines == 0 || yield(p)
}

func (s *splitter) next() (c byte, ok bool) {
	if s.err == nil {
		c, s.err = s.in.ReadByte()
	}
	if c == '\n' {
		s.line++
	}
	return c, s.err == nil
}

// peekLine returns the start of what is left of the line. It waits for no more
// input than that line, so that records on a pipe are not held back.
func (s *splitter) peekLine() []byte {
	for n := 1; ; n = s.in.Buffered() + 1 {
		// A read error comes again from next: the transformer keeps returning it.
		_, err := s.in.Peek(n)
		ahead, _ := s.in.Peek(min(s.in.Buffered(), lookAhead))
		if line, _, whole := bytes.Cut(ahead, []byte("\n")); whole || err != nil || len(ahead) == lookAhead {
			return line
		}
	}
}

// opensArray tells an array of records from a line such as "[INFO] started".
func (s *splitter) opensArray() bool {
	rest := bytes.TrimSpace(s.peekLine())
	return len(rest) == 0 || rest[0] == '{' || rest[0] == ']'
}

var errBinary = errors.New("this is not JSON text or CSV: decompress a compressed file, save a workbook as CSV, and export OTLP as JSON, not protobuf")

// junk consumes the rest of a line that starts no object.
func (s *splitter) junk(first byte) piece {
	p := piece{line: s.line, text: append([]byte{first}, s.peekLine()...)}
	p.err = fmt.Errorf("expected a JSON object, found %.30q", bytes.TrimSpace(p.text))
	if bytes.HasPrefix(p.text, []byte("\x1f\x8b")) || bytes.HasPrefix(p.text, []byte("\x28\xb5\x2f\xfd")) {
		p.err = errBinary
	}
	for c, ok := first, true; ok && c != '\n'; {
		c, ok = s.next()
	}
	return p
}

// object consumes an object whose brace has been read: up to its closing brace
// or, if it is broken, up to the line that starts the next record.
func (s *splitter) object() piece {
	p := piece{line: s.line, depth: 1}
	s.text = append(s.text[:0], '{')
	var inString, escaped, oversized bool
	last := byte('{') // the latest byte outside strings that is not white space
	for depth := 1; depth > 0; {
		c, ok := s.next()
		if !ok || c == '\n' && s.startsRecord(last, inString, s.line == p.line+1) {
			break
		}
		if oversized = len(s.text) >= s.limit; !oversized {
			s.text = append(s.text, c)
		}
		switch {
		case c == '\n':
			inString, escaped = false, false
		case escaped:
			escaped = false
		case inString:
			inString, escaped = c != '"', c == '\\'
		case !isSpace(c):
			inString, last = c == '"', c
			switch c {
			case '{', '[':
				depth++
				p.depth = max(p.depth, depth)
			case '}', ']':
				depth--
			}
		}
	}
	p.text = bytes.TrimSpace(s.text)
	if oversized {
		p.err = fmt.Errorf("the record is larger than %d MiB", s.limit>>20)
	}
	return p
}

// startsRecord decides, inside an unclosed object, whether the next line goes on
// with it or is a record of its own. In valid JSON a brace comes only where a
// value is due, and there it is taken for a record only if it has a record's keys.
func (s *splitter) startsRecord(last byte, inString, secondLine bool) bool {
	line := bytes.TrimPrefix(s.peekLine(), []byte(byteOrderMark))
	if secondLine {
		line = bytes.TrimSpace(line)
	}
	if !bytes.HasPrefix(line, []byte("{")) {
		return secondLine && inString && len(line) == 0
	}
	valueIsDue := !inString && strings.IndexByte("[,:", last) >= 0
	k, _ := kindOf(line)
	return !valueIsDue || k != kindUnknown && k != kindJaegerTrace
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }
