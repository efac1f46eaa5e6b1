package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// decode fills out from YAML. The library does the decoding; the walk before
// it finds mistakes in the file's terms rather than Go's, and never quotes a
// value, which may be a secret.
func (s source) decode(data []byte, out any) error {
	var root yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return s.malformed(err, data)
	}
	var second yaml.Node
	if decoder.Decode(&second) == nil && second.Content[0].ShortTag() != "!!null" {
		return fmt.Errorf("%s, line %d: a second document begins here: remove the ---", s.file, second.Line)
	}
	if kind := root.Content[0]; kind.Kind != yaml.MappingNode && kind.ShortTag() != "!!null" {
		return fmt.Errorf("%s, line %d: the config must be keys with values, such as idle: 15m", s.file, kind.Line)
	}
	if err := s.walk(root.Content[0], reflect.TypeOf(out), ""); err != nil {
		return err
	}
	return s.malformed(root.Decode(out), data)
}

func (s source) malformed(err error, data []byte) error {
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*yaml.LoadError](err); ok && fault.Mark.Line > 0 {
		return fmt.Errorf("%s, line %d: %s", s.file, fault.Mark.Line, explain(fault, data))
	}
	return fmt.Errorf("%s: %w", s.file, err)
}

var (
	tabIndent      = regexp.MustCompile(`^ *\t`)
	unquotedInFlow = regexp.MustCompile(`[{\[](.*[\s,])?\$\{`)
)

// explain adds to the parser's message the causes that it does not name.
func explain(fault *yaml.LoadError, data []byte) string {
	lines := strings.Split(string(data), "\n")
	line := lines[min(fault.Mark.Line, len(lines))-1]
	switch {
	case strings.HasPrefix(fault.Message, "unknown anchor"): // It quotes what may be a secret.
		return "a value that begins with * must be quoted, unless it names an earlier &anchor"
	case tabIndent.MatchString(line):
		return fault.Message + "; indent with spaces, not tabs"
	case unquotedInFlow.MatchString(line):
		return fault.Message + `; inside { } or [ ], quote a variable: "${NAME}"`
	case bytes.ContainsRune(data, '\u00a0'):
		return fault.Message + "; the file holds a no-break space (U+00A0), which YAML does not take for a space"
	}
	return fault.Message
}

// walk records the line of each key, expands variables, and checks node against t.
func (s source) walk(node *yaml.Node, t reflect.Type, path string) error {
	optional := t.Kind() == reflect.Pointer && path != ""
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	open := t.Kind() == reflect.Interface
	var errs []error
	switch {
	case node.Kind == yaml.MappingNode && (open || t.Kind() == reflect.Map || t.Kind() == reflect.Struct):
		for pair := range slices.Chunk(node.Content, 2) {
			errs = append(errs, s.walkKey(pair[0], pair[1], t, path))
		}
	case node.Kind == yaml.SequenceNode && (open || t.Kind() == reflect.Slice):
		for i, item := range node.Content {
			itemPath := fmt.Sprintf("%s[%d]", path, i)
			s.lines[itemPath] = item.Line
			if !open && item.ShortTag() == "!!null" { // The library would drop it.
				errs = append(errs, s.at(itemPath, errors.New("is empty: fill it in, or remove it")))
				continue
			}
			errs = append(errs, s.walk(item, elem(t), itemPath))
		}
	default:
		if err := expand(node); err != nil {
			return s.at(path, err)
		}
		if days := inDays.FindStringSubmatch(node.Value); days != nil && t == reflect.TypeFor[time.Duration]() {
			count, _ := strconv.Atoi(days[1])
			node.Value = fmt.Sprint(count*24, "h")
		}
		// A cap that is left blank must not become no cap.
		if optional && node.ShortTag() == "!!null" || node.Decode(reflect.New(t).Interface()) != nil {
			return s.at(path, errors.New("must be "+describe(t)))
		}
	}
	return errors.Join(errs...)
}

func (s source) walkKey(key, value *yaml.Node, t reflect.Type, parent string) error {
	switch {
	case key.ShortTag() == "!!merge" && value.Kind == yaml.MappingNode:
		return s.walk(value, t, parent)
	case key.ShortTag() == "!!merge":
		return nil // aliases, checked where they are defined
	case key.Value == "":
		return fmt.Errorf("%s, line %d: a key must be a name", s.file, key.Line)
	case t.Kind() == reflect.Struct && strings.ContainsAny(key.Value, ":=\u00a0"): // The rest is a value.
		name := key.Value[:strings.IndexAny(key.Value, ":=\u00a0")]
		return fmt.Errorf("%s, line %d: put a colon and a plain space after %s", s.file, key.Line, name)
	}
	path := key.Value
	if parent != "" {
		path = parent + "." + path
	}
	s.lines[path] = key.Line
	if t.Kind() != reflect.Struct {
		return s.walk(value, elem(t), path)
	}
	fields := fieldsOf(t)
	field, ok := fields[key.Value]
	if !ok {
		return s.at(path, fmt.Errorf("unknown key; the keys here are %s", strings.Join(slices.Sorted(maps.Keys(fields)), ", ")))
	}
	return s.walk(value, field, path)
}

func elem(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Interface {
		return t
	}
	return t.Elem()
}

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch name, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case option == "inline":
			maps.Copy(fields, fieldsOf(field.Type))
		case name != "" && name != "-":
			fields[name] = field.Type
		}
	}
	return fields
}

func describe(t reflect.Type) string {
	if t == reflect.TypeFor[time.Duration]() {
		return "a duration with its unit, such as 500ms, 15m, 12h or 30d"
	}
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "keys with values"
	default:
		return "text"
	}
}

var (
	inDays = regexp.MustCompile(`^(\d{1,5})d$`)
	// variable also matches a ${ that begins none, which is a mistake.
	variable     = regexp.MustCompile(`\$\$\{|\$\{(?:env:)?([A-Za-z_]\w*)(:-[^}]*)?\}|\$\{`)
	bareVariable = regexp.MustCompile(`^\$[A-Z][A-Z0-9_]{4,}$`)
)

// expand replaces ${NAME}, the Collector's ${env:NAME} and ${NAME:-default}
// within one value, so that no variable can change the file's structure. $${
// stands for ${. Other spellings are refused, or the name of a secret would
// become the secret.
func expand(node *yaml.Node) (err error) {
	const spelling = "write an environment variable as ${NAME} or ${NAME:-default}"
	switch {
	case node.Kind != yaml.ScalarNode:
		return nil
	case bareVariable.MatchString(node.Value):
		return errors.New(spelling)
	case !variable.MatchString(node.Value):
		return nil
	}
	node.Value = variable.ReplaceAllStringFunc(node.Value, func(match string) string {
		parts := variable.FindStringSubmatch(match)
		name, fallback := parts[1], parts[2]
		switch value := os.Getenv(name); {
		case match == "${":
			err = errors.New(spelling + ", and a literal ${ as $${")
		case name == "":
			return "${"
		case value != "":
			return value
		case fallback == "":
			err = fmt.Errorf("the environment variable %s is not set: export it, or write ${%[1]s:-default}", name)
		}
		return strings.TrimPrefix(fallback, ":-")
	})
	if node.Style == 0 {
		node.Tag = "" // unquoted, so it may now be a number
	}
	return err
}
