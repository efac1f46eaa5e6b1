package table

import (
	"bytes"
	"database/sql/driver"
	"encoding"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

type kind int

const (
	null kind = iota
	text
	number
	document // a boolean, an array or an object, as JSON
)

// cell is a value in the form that all formats share.
type cell struct {
	kind kind
	text string
}

func newCell(value any) (cell, error) {
	value = plain(value)
	if s, ok := value.(string); ok {
		return cell{text, s}, nil
	}
	encoded, err := marshal(value)
	if err != nil {
		return cell{}, err
	}
	switch encoded[0] {
	case 'n':
		return cell{}, nil
	case '"':
		c := cell{kind: text}
		err := json.Unmarshal(encoded, &c.text)
		return c, err
	case 't', 'f', '[', '{':
		return cell{document, string(encoded)}, nil
	default:
		return cell{number, string(encoded)}, nil
	}
}

func marshal(value any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(buffer.Bytes()), err
}

// plain replaces the values that encoding/json refuses or would garble, spelling
// them as Postgres does.
func plain(value any) any {
	v := reflect.ValueOf(value)
	if !v.IsValid() || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil() {
		return nil
	}
	if err, ok := value.(error); ok {
		return err.Error()
	}
	if v.Kind() == reflect.Pointer {
		return plain(v.Elem().Interface())
	}
	switch value := value.(type) {
	case json.RawMessage:
		if len(value) == 0 {
			return nil
		}
		return value
	case json.Number:
		return value
	case []byte:
		return `\x` + hex.EncodeToString(value)
	case [16]byte:
		return pgtype.UUID{Bytes: value, Valid: true}.String()
	case time.Time:
		return value.UTC().Format(time.RFC3339Nano)
	case pgtype.Numeric:
		return numeric(value)
	case pgtype.Range[any]:
		return rangeText(value)
	case driver.Valuer: // intervals, times of day and the rest of pgtype
		if inner, err := value.Value(); err == nil {
			return plain(inner)
		}
		return value
	case json.Marshaler, encoding.TextMarshaler:
		return value
	case fmt.Stringer:
		return value.String()
	}
	return plainByKind(v)
}

func plainByKind(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Float32, reflect.Float64:
		// JSON has no such numbers, and null would hide them.
		switch f := v.Float(); {
		case math.IsNaN(f):
			return "NaN"
		case math.IsInf(f, 1):
			return "Infinity"
		case math.IsInf(f, -1):
			return "-Infinity"
		}
	case reflect.Slice, reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i).Interface())
		}
		return items
	case reflect.Map:
		members := make(map[string]any, v.Len())
		for key, member := range v.Seq2() {
			members[fmt.Sprint(key.Interface())] = plain(member.Interface())
		}
		return members
	}
	return v.Interface()
}

// numeric keeps every digit.
func numeric(n pgtype.Numeric) any {
	value, _ := n.Value()
	digits, ok := value.(string)
	if !ok || n.NaN || n.InfinityModifier != pgtype.Finite {
		return value
	}
	return json.Number(digits)
}

func rangeText(r pgtype.Range[any]) string {
	if r.LowerType == pgtype.Empty {
		return "empty"
	}
	opening, closing := "(", ")"
	if r.LowerType == pgtype.Inclusive {
		opening = "["
	}
	if r.UpperType == pgtype.Inclusive {
		closing = "]"
	}
	// Bounds are numbers or times, which always make a cell.
	lower, _ := newCell(r.Lower)
	upper, _ := newCell(r.Upper)
	return opening + lower.text + "," + upper.text + closing
}
