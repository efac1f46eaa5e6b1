// Package literal reads the structured values that instrumentation writes into
// attributes. A JSON decoder is not enough for them: SDK length limits cut
// them short, and Python libraries often write a repr where JSON is promised.
package literal

import (
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of a Value. The zero Value is Missing.
const (
	Missing Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// Value is a node of a parsed literal. Looking into a Value of the wrong kind
// gives a Missing one, so look-ups can be chained.
type Value struct {
	Kind Kind
	// Cut is set on a value whose end was not read, and on all that hold it.
	Cut bool
	// Key is the value's name within an Object.
	Key string
	// Text is a scalar's text, or the class of a Python object. A reader of files
	// puts the source of an array or an object here.
	Text  string
	Items []Value
}

// Of returns text as a String.
func Of(text string) Value { return Value{Kind: String, Text: text} }

// Exists says whether v is neither missing nor null.
func (v Value) Exists() bool { return v.Kind > Null }

// Get returns the first of the named members that exists.
func (v Value) Get(keys ...string) Value {
	if v.Kind == Object {
		for _, key := range keys {
			for i := range v.Items {
				if v.Items[i].Key == key && v.Items[i].Exists() {
					return v.Items[i]
				}
			}
		}
	}
	return Value{}
}

// Has says whether one of the named members exists.
func (v Value) Has(keys ...string) bool { return v.Get(keys...).Exists() }

// Str returns the text of a String, and "" for any other kind.
func (v Value) Str() string {
	if v.Kind != String {
		return ""
	}
	return v.Text
}

// Scalar returns the text of a String or a Number.
func (v Value) Scalar() string {
	if v.Kind == Number {
		return v.Text
	}
	return v.Str()
}

// List returns the items of an Array, and any other value as a list of one.
func (v Value) List() []Value {
	switch {
	case v.Kind == Array:
		return v.Items
	case v.Exists():
		return []Value{v}
	}
	return nil
}

// First returns the first item of v's List.
func (v Value) First() Value {
	if v.Kind != Array {
		return v
	}
	if len(v.Items) == 0 {
		return Value{}
	}
	return v.Items[0]
}

// Opened returns the array or object that a String spells, else v itself.
func (v Value) Opened() Value {
	if text := strings.TrimLeft(v.Str(), " \t\r\n"); text != "" && (text[0] == '{' || text[0] == '[') {
		if parsed, ok := Parse(text); ok {
			parsed.Key = v.Key
			return parsed
		}
	}
	return v
}

// Constructed returns the object that a String spells as a Python constructor
// call, such as Message(role='user'), and otherwise what Opened does.
func (v Value) Constructed() Value {
	if text := v.Str(); strings.HasSuffix(text, ")") && 'A' <= text[0] && text[0] <= 'Z' {
		if parsed, ok := parse(text, 1); ok && parsed.Kind == Object && !parsed.Cut {
			parsed.Key = v.Key
			return parsed
		}
	}
	return v.Opened()
}

// Decoded returns the value that a String spells, else v itself.
func (v Value) Decoded() Value {
	if v.Kind == String {
		if parsed, ok := Parse(v.Text); ok {
			return parsed
		}
	}
	return v
}

// From converts an OTLP value. Strings are left unparsed.
func From(value pcommon.Value) Value { return from(value, 0) }

// FromMap converts OTLP attributes to an Object.
func FromMap(attributes pcommon.Map) Value { return fromMap(attributes, 0) }

func from(value pcommon.Value, depth int) Value {
	if depth > maxDepth {
		return Value{Kind: Null, Cut: true}
	}
	switch value.Type() {
	case pcommon.ValueTypeStr:
		return Of(value.Str())
	case pcommon.ValueTypeBytes:
		return Of(string(value.Bytes().AsRaw()))
	case pcommon.ValueTypeBool:
		return Value{Kind: Bool, Text: strconv.FormatBool(value.Bool())}
	case pcommon.ValueTypeInt:
		return Value{Kind: Number, Text: strconv.FormatInt(value.Int(), 10)}
	case pcommon.ValueTypeDouble:
		return Value{Kind: Number, Text: strconv.FormatFloat(value.Double(), 'f', -1, 64)}
	case pcommon.ValueTypeMap:
		return fromMap(value.Map(), depth)
	case pcommon.ValueTypeSlice:
		array := Value{Kind: Array, Items: make([]Value, 0, value.Slice().Len())}
		for _, item := range value.Slice().All() {
			array.add("", from(item, depth+1))
		}
		return array
	default:
		return Value{Kind: Null}
	}
}

func fromMap(attributes pcommon.Map, depth int) Value {
	object := Value{Kind: Object, Items: make([]Value, 0, attributes.Len())}
	for key, member := range attributes.All() {
		object.add(key, from(member, depth+1))
	}
	return object
}

func (v *Value) add(key string, item Value) {
	item.Key = key
	v.Items = append(v.Items, item)
	v.Cut = v.Cut || item.Cut
}
