package literal

import (
	"math"
	"strconv"
)

// JSON writes v compactly, passing each string and key through repair, which
// must return valid UTF-8. A number that a float64 cannot approach is written
// as a string, because databases refuse it.
func (v Value) JSON(repair func(string) string) []byte {
	return v.appendJSON(make([]byte, 0, 128), repair)
}

// String returns the text of a String, and any other value as JSON.
func (v Value) String() string {
	if v.Kind == String || !v.Exists() {
		return v.Text
	}
	return string(v.JSON(func(text string) string { return text }))
}

// Float returns the value of a Number of ordinary size.
func (v Value) Float() (float64, bool) {
	const longest = 400
	if v.Kind != Number || len(v.Text) > longest {
		return 0, false
	}
	f, err := strconv.ParseFloat(v.Text, 64)
	return f, err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
}

func (v Value) appendJSON(out []byte, repair func(string) string) []byte {
	switch v.Kind {
	case Bool:
		return append(out, v.Text...)
	case Number:
		f, ok := v.Float()
		switch {
		case !ok:
			return appendQuoted(out, v.Text)
		case f == 0: // 0e999999 and 1e-999999 are out of a database's range too
			return append(out, '0')
		}
		return append(out, v.Text...)
	case String:
		return appendQuoted(out, repair(v.Text))
	case Array, Object:
		brackets := "[]"
		if v.Kind == Object {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i, item := range v.Items {
			if i > 0 {
				out = append(out, ',')
			}
			if v.Kind == Object {
				out = append(appendQuoted(out, repair(item.Key)), ':')
			}
			out = item.appendJSON(out, repair)
		}
		return append(out, brackets[1])
	default:
		return append(out, "null"...)
	}
}

func appendQuoted(out []byte, text string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, `\n`...)
		case c < ' ':
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}
