package telemetry

import (
	"bytes"
	"crypto/rand"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// ownPrefix begins the id of every evaluation's trace. It is too long to occur
// by chance, and leaves random the last seven bytes, which samplers read.
var ownPrefix = []byte{0xe7, 0xa1, 0x5c, 0x02, 0xed, 0x01}

// NewOwnTraceID returns a random id for an evaluation's trace.
func NewOwnTraceID() (id pcommon.TraceID) {
	_, _ = rand.Read(id[copy(id[:], ownPrefix):]) // it never fails
	return id
}

// IsOwnTrace says whether a trace is an evaluation's. A gateway that continues
// it is recognised by this even if it cuts JudgeMarker from the prompt.
func IsOwnTrace(id pcommon.TraceID) bool { return bytes.HasPrefix(id[:], ownPrefix) }
