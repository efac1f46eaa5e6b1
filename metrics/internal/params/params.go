// Package params fills a struct from a metric's spec and describes it.
//
// A parameter is an exported field with a json tag; embedded structs add theirs.
// Further tags:
//
//	doc:"..."         what it is for
//	required:"true"   it must be given, and not be blank or empty
//	oneof:"a,b"       the texts it may be
//	min:"1" max:"9"   the bounds of a number
//	version:"-"       it does not decide results, so it stays out of the version
//
// A field of an outer struct hides an embedded one of the same name.
package params

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Fault is a fault in one key.
type Fault struct {
	Key string
	Err error
}

// Description is what a catalogue says of a parameter.
type Description struct {
	Name     string
	Kind     string
	Summary  string
	Default  any
	Choices  []string
	Required bool
}

type field struct {
	name  string
	tag   reflect.StructTag
	value reflect.Value
}

func fields(v reflect.Value) []field {
	if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
		return nil
	}
	var list []field
	for _, f := range reflect.VisibleFields(v.Type()) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" || name == "-" || !f.IsExported() {
			continue
		}
		if value, err := v.FieldByIndexErr(f.Index); err == nil {
			list = append(list, field{name, f.Tag, value})
		}
	}
	return list
}

// Names lists the keys that p takes.
func Names(p any) []string {
	var names []string
	for _, f := range fields(reflect.ValueOf(p)) {
		names = append(names, f.name)
	}
	return names
}

// Describe lists the parameters of defaults.
func Describe(defaults any) []Description {
	var list []Description
	for _, f := range fields(reflect.ValueOf(defaults)) {
		d := Description{Name: f.name, Kind: kindOf(f.value.Type()), Summary: f.tag.Get("doc"), Choices: f.choices(), Required: f.required()}
		if !f.value.IsZero() || f.value.Kind() == reflect.Bool || f.value.CanFloat() {
			d.Default = reflect.Indirect(f.value).Interface()
		}
		list = append(list, d)
	}
	return list
}

// Versioned returns the parameters that decide results. Zero values are left
// out, so that a new optional parameter changes no existing version.
func Versioned(p any) map[string]any {
	values := map[string]any{}
	for _, f := range fields(reflect.ValueOf(p)) {
		if f.tag.Get("version") != "-" && !empty(f.value) {
			values[f.name] = f.value.Interface()
		}
	}
	return values
}

// Decode returns a copy of defaults, of the same type, with the values of spec.
// A null value leaves the default, and keys that it does not know are ignored.
func Decode(defaults any, spec map[string]any) (any, *Fault) {
	original := reflect.ValueOf(defaults)
	filled := reflect.New(reflect.Indirect(original).Type())
	filled.Elem().Set(reflect.Indirect(original))
	for _, f := range fields(filled) {
		if value := spec[f.name]; value != nil {
			if err := f.set(value); err != nil {
				return nil, &Fault{f.name, err}
			}
		}
		if f.required() && (empty(f.value) || f.value.Kind() == reflect.String && strings.TrimSpace(f.value.String()) == "") {
			return nil, &Fault{f.name, errors.New("is required")}
		}
	}
	if original.Kind() == reflect.Pointer {
		return filled.Interface(), nil
	}
	return filled.Elem().Interface(), nil
}

func (f field) set(value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("must be %s, with finite numbers and text keys", expected(f.value.Type()))
	}
	// A fresh value, because decoding into a default's slice or map would change it.
	fresh := reflect.New(f.value.Type())
	if err := Strictly(data, fresh.Interface()); err != nil {
		// The value is not shown: it may be a credential.
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return fmt.Errorf("must be %s; found %s where %s belongs", expected(f.value.Type()), mismatch.Value, expected(mismatch.Type))
		}
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	f.value.Set(fresh.Elem())
	return f.check()
}

// Strictly decodes JSON into v, and refuses keys that v has no field for.
func Strictly(data []byte, v any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(v)
}

func (f field) check() error {
	v := reflect.Indirect(f.value)
	if choices := f.choices(); choices != nil && !slices.Contains(choices, v.String()) {
		return fmt.Errorf("must be one of %s, not %q", strings.Join(choices, ", "), v.String())
	}
	if !v.CanInt() && !v.CanFloat() {
		return nil
	}
	number := v.Convert(reflect.TypeFor[float64]()).Float()
	if bound, err := strconv.ParseFloat(f.tag.Get("min"), 64); err == nil && number < bound {
		return fmt.Errorf("must be at least %v, not %v", bound, number)
	}
	if bound, err := strconv.ParseFloat(f.tag.Get("max"), 64); err == nil && number > bound {
		return fmt.Errorf("must be at most %v, not %v", bound, number)
	}
	return nil
}

func (f field) required() bool { return f.tag.Get("required") == "true" }

func (f field) choices() []string {
	if list := f.tag.Get("oneof"); list != "" {
		return strings.Split(list, ",")
	}
	return nil
}

func empty(v reflect.Value) bool {
	return v.IsZero() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
}

func kindOf(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		return "boolean"
	case zero.CanInt(), zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	case t.Kind() == reflect.Slice:
		return "list"
	case t.Kind() == reflect.Map, t.Kind() == reflect.Struct:
		return "map"
	}
	return "text"
}

func expected(t reflect.Type) string {
	return map[string]string{
		"boolean": "true or false", "integer": "a whole number", "number": "a number",
		"list": "a list", "map": "a map", "text": "text",
	}[kindOf(t)]
}
