package table

import (
	"bufio"
	"fmt"
	"strings"
)

type jsonLines struct {
	out  *bufio.Writer
	keys [][]byte
}

// newJSONLines numbers repeated column names (id, id_2), since a reader would
// keep only one value for each key.
func newJSONLines(out *bufio.Writer, columns []string) *jsonLines {
	j := &jsonLines{out: out}
	taken, seen := map[string]bool{}, map[string]bool{}
	for _, column := range columns {
		taken[column] = true
	}
	for _, column := range columns {
		key := column
		for n := 2; seen[column] && taken[key]; n++ {
			key = fmt.Sprintf("%s_%d", column, n)
		}
		seen[column], taken[key] = true, true
		j.keys = append(j.keys, quote(key))
	}
	return j
}

func (j *jsonLines) row(cells []cell) error {
	line := append(j.out.AvailableBuffer(), '{')
	for i, c := range cells {
		if i > 0 {
			line = append(line, ',')
		}
		line = append(append(line, j.keys[i]...), ':')
		switch c.kind {
		case null:
			line = append(line, "null"...)
		case text:
			line = append(line, quote(c.text)...)
		default:
			line = append(line, strings.ToValidUTF8(c.text, "\uFFFD")...)
		}
	}
	_, err := j.out.Write(append(line, "}\n"...))
	return err
}

func (*jsonLines) flush() {}

func quote(s string) []byte {
	quoted, _ := marshal(s) // a string always marshals
	return quoted
}
