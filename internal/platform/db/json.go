package db

import (
	"bytes"
	"encoding/json"
	"math"
)

// ExactJSON makes those of a row's destinations that are JSON objects keep
// every digit of a whole number that is too long for a float64, as a [json.Number].
func ExactJSON(dest []any) []any {
	for i := range dest {
		if object, ok := dest[i].(*map[string]any); ok {
			dest[i] = (*exactObject)(object)
		}
	}
	return dest
}

type exactObject map[string]any

func (o *exactObject) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode((*map[string]any)(o))
	floatsWhereExact(map[string]any(*o))
	return err
}

func floatsWhereExact(value any) any {
	switch v := value.(type) {
	case json.Number:
		if f, err := v.Float64(); err == nil && math.Abs(f) < 1<<53 {
			return f
		}
	case []any:
		for i := range v {
			v[i] = floatsWhereExact(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = floatsWhereExact(v[key])
		}
	}
	return value
}
