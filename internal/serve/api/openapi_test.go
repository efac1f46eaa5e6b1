package api

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/collector-evaluator/collector-evaluator/internal/serve/api/apidb"
)

type parameter struct {
	Ref      string `yaml:"$ref"`
	Name, In string
}

type schema struct {
	Ref        string `yaml:"$ref"`
	Properties map[string]schema
	Items      *schema
}

var spec struct {
	Paths      map[string]map[string]struct{ Parameters []parameter }
	Components struct {
		Parameters map[string]parameter
		Schemas    map[string]schema
	}
}

func readSpec(t *testing.T) {
	t.Helper()
	if err := yaml.Unmarshal(description, &spec); err != nil {
		t.Fatal(err)
	}
}

func TestOpenAPIHasEveryRouteAndParameter(t *testing.T) {
	readSpec(t)
	described, served := map[string][]string{}, map[string][]string{}
	for route, operations := range spec.Paths {
		for method, operation := range operations {
			var query []string
			for _, p := range operation.Parameters {
				if p = cmp.Or(spec.Components.Parameters[path.Base(p.Ref)], p); p.In == "query" {
					query = append(query, p.Name)
				}
			}
			described[strings.ToUpper(method)+" "+route] = query
		}
	}
	for _, route := range routes {
		served[route.method+" "+route.path] = route.query
	}
	if !reflect.DeepEqual(described, served) {
		t.Errorf("described: %v\n   served: %v", described, served)
	}
}

func TestOpenAPIHasEveryField(t *testing.T) {
	readSpec(t)
	for name, answer := range map[string]any{
		"ConversationList": listAnswer{}, "Conversation": conversationAnswer{}, "Scores": scoresAnswer{},
		"Alerts": alertsAnswer{}, "Tried": triedAnswer{},
		"Comparison": compareAnswer{}, "Closed": closeAnswer{}, "Erased": eraseAnswer{}, "Labelled": labelAnswer{}, "Results": resultsAnswer{}, "Pending": apidb.Pending{},
	} {
		compareFields(t, name, spec.Components.Schemas[name], reflect.TypeOf(answer))
	}
}

func compareFields(t *testing.T, where string, s schema, typ reflect.Type) {
	t.Helper()
	if s.Ref != "" {
		s = spec.Components.Schemas[path.Base(s.Ref)]
	}
	var sent []string
	for _, field := range reflect.VisibleFields(typ) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || name == "-" {
			continue
		}
		sent = append(sent, name)
		if items := s.Properties[name].Items; items != nil && field.Type.Elem().Kind() == reflect.Struct {
			compareFields(t, where+"."+name, *items, field.Type.Elem())
		}
	}
	slices.Sort(sent)
	if described := slices.Sorted(maps.Keys(s.Properties)); !slices.Equal(described, sent) {
		t.Errorf("%s\ndescribed: %v\n     sent: %v", where, described, sent)
	}
}
