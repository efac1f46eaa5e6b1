package otlp

import (
	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Signal is a kind of request.
type Signal struct{ root *message }

// The signals that are decoded. Their messages have the same fields as the
// export requests.
var (
	Traces = &Signal{describe(new(tracepb.TracesData).ProtoReflect().Descriptor(), map[protoreflect.FullName]*message{})}
	Logs   = &Signal{describe(new(logspb.LogsData).ProtoReflect().Descriptor(), map[protoreflect.FullName]*message{})}
)

type role int

const (
	roleOther  role = iota
	roleRecord      // a span or log record, which can be rejected alone
	roleOrigin      // a resource or scope, which is stored with each record
)

// message is a protobuf descriptor, flattened for speed.
type message struct {
	byNumber []*field
	byName   map[string]*field
}

type field struct {
	name     string
	kind     protoreflect.Kind
	wire     protowire.Type
	repeated bool
	weight   int // of one element, against Limits.Values
	role     role
	idBytes  int // the length of a trace or span id; 0 for other fields
	message  *message
	enum     protoreflect.EnumValueDescriptors
}

// oldScopeField is where OTLP before 0.19 kept scopes. pdata still reads it.
const oldScopeField = 1000

func describe(d protoreflect.MessageDescriptor, seen map[protoreflect.FullName]*message) *message {
	if m := seen[d.FullName()]; m != nil {
		return m
	}
	m := &message{byName: map[string]*field{}}
	seen[d.FullName()] = m
	for i := range d.Fields().Len() {
		fd := d.Fields().Get(i)
		f := describeField(fd)
		if fd.Message() != nil {
			f.message = describe(fd.Message(), seen)
		}
		m.add(f, int(fd.Number()), fd.JSONName(), string(fd.Name()))
		switch f.name {
		case "scopeSpans":
			m.add(f, oldScopeField, "deprecatedScopeSpans", "deprecated_scope_spans")
		case "scopeLogs":
			m.add(f, oldScopeField, "deprecatedScopeLogs", "deprecated_scope_logs")
		}
	}
	return m
}

func (m *message) add(f *field, number int, names ...string) {
	for len(m.byNumber) <= number {
		m.byNumber = append(m.byNumber, nil)
	}
	m.byNumber[number] = f
	for _, name := range names {
		m.byName[name] = f
	}
}

func describeField(fd protoreflect.FieldDescriptor) *field {
	f := &field{name: fd.JSONName(), kind: fd.Kind(), repeated: fd.IsList(), weight: 3}
	switch f.name {
	case "attributes", "values":
		f.weight = 1
	case "spans", "logRecords":
		f.role = roleRecord
	case "resource", "scope":
		f.role = roleOrigin
	case "traceId":
		f.idBytes = 16
	case "spanId", "parentSpanId":
		f.idBytes = 8
	}
	switch f.kind {
	case protoreflect.MessageKind, protoreflect.StringKind, protoreflect.BytesKind:
		f.wire = protowire.BytesType
	case protoreflect.Fixed64Kind, protoreflect.DoubleKind:
		f.wire = protowire.Fixed64Type
	case protoreflect.Fixed32Kind:
		f.wire = protowire.Fixed32Type
	case protoreflect.EnumKind:
		f.wire, f.enum = protowire.VarintType, fd.Enum().Values()
	default:
		f.wire = protowire.VarintType
	}
	return f
}
