package input

import (
	"fmt"
	"io"
	"iter"
	"os"
)

// File is [Read] for a path.
func File(path string) iter.Seq2[Record, error] { return Open(path, "transcript and no spans", Read) }

// Open yields what read finds in a file, of which "-" is standard input. A file
// that yields nothing is an error, which says that it holds no such thing.
func Open[T any](path, thing string, read func(name string, r io.Reader) iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		name, file := "standard input", os.Stdin
		if path != "-" {
			var err error
			if file, err = os.Open(path); err != nil {
				yield(none, err)
				return
			}
			defer file.Close()
			name = path
		}
		empty := true
		for item, err := range read(name, file) {
			if empty = false; !yield(item, err) {
				return
			}
		}
		if empty {
			yield(none, fmt.Errorf("%s is empty: it holds no %s", name, thing))
		}
	}
}
