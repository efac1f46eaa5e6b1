package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// HeadBytes is how far into a file its header may be.
const HeadBytes = 16 << 10

// ErrNotUTF8 is the fault of text in a legacy encoding, which is never guessed at.
var ErrNotUTF8 = errors.New("the text is not UTF-8: save the file as UTF-8")

// Decode reads UTF-8, or what a byte order mark announces.
func Decode(r io.Reader) *bufio.Reader {
	return bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 4*HeadBytes)
}

// Head returns the start of a decoded text, without consuming it.
func Head(text *bufio.Reader) ([]byte, error) {
	head, err := text.Peek(HeadBytes)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

// Lines ends the lines of a text in line feeds, if its first ends in a carriage
// return alone, as in what Excel saves as "CSV (Macintosh)".
func Lines(text *bufio.Reader, head []byte) io.Reader {
	if end := bytes.IndexAny(head, "\r\n"); end < 0 || head[end] == '\n' || bytes.HasPrefix(head[end:], []byte("\r\n")) {
		return text
	}
	return macintoshLines{text}
}

type macintoshLines struct{ text *bufio.Reader }

func (r macintoshLines) Read(p []byte) (n int, err error) {
	for ; n < len(p); n++ {
		if p[n], err = r.text.ReadByte(); err != nil {
			break
		}
		if p[n] != '\r' {
			continue
		}
		if next, _ := r.text.Peek(1); string(next) != "\n" {
			p[n] = '\n'
		}
	}
	return n, err
}
