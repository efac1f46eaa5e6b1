package otlp

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

var errNotProtobuf = errors.New("the data is cut short or is not OTLP protobuf")

func (t *tally) protoMessage(b []byte, m *message, depth int) error {
	if depth > t.limits.Depth {
		return t.tooDeep()
	}
	originBytes, keptBefore := 0, t.kept()
	for len(b) > 0 {
		number, wire, tagLength := protowire.ConsumeTag(b)
		if tagLength < 0 || wire == protowire.StartGroupType {
			return errNotProtobuf
		}
		var content []byte
		var length int
		if wire == protowire.BytesType {
			content, length = protowire.ConsumeBytes(b[tagLength:])
		} else {
			length = protowire.ConsumeFieldValue(number, wire, b[tagLength:])
		}
		if length < 0 {
			return errNotProtobuf
		}
		if int(number) < len(m.byNumber) && m.byNumber[number] != nil {
			f := m.byNumber[number]
			if err := t.protoField(content, f, wire, depth); err != nil {
				if !t.reject(f, err) {
					return err
				}
				// Renumbered as field 15, which scopes lack, the record is skipped.
				b[0] |= 15 << 3
			}
			if f.role == roleOrigin {
				originBytes += len(content)
			}
		}
		b = b[tagLength+length:]
	}
	t.RepeatedBytes += int64(originBytes) * int64(t.kept()-keptBefore)
	return nil
}

func (t *tally) protoField(content []byte, f *field, wire protowire.Type, depth int) error {
	if f.repeated {
		if err := t.count(f); err != nil {
			return err
		}
	}
	switch {
	case wire != f.wire:
		return fmt.Errorf("%s has the wrong protobuf wire type", f.name)
	case f.message != nil:
		return t.protoMessage(content, f.message, depth+1)
	case f.idBytes > 0 && len(content) > 0 && len(content) != f.idBytes:
		return fmt.Errorf("%s must be %d bytes long, not %d", f.name, f.idBytes, len(content))
	}
	return nil
}
