package main

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

//go:embed read.txt
var alreadyRead string

type labelled struct {
	conversation.Batch
	labels map[string]json.RawMessage
}

// heldOut splits by the hash's last byte. The first would not do: it is what
// the sample was drawn by, and is even for every id.
func (l labelled) heldOut() bool {
	hash := sha256.Sum256([]byte(l.ConversationID))
	return hash[len(hash)-1]%2 == 1 && !strings.Contains(alreadyRead, "\n"+l.ConversationID+"\n")
}

// group is the task or chatbot, which is all of an id but its last part.
func (l labelled) group() string {
	return l.ConversationID[:max(0, strings.LastIndex(l.ConversationID, "-"))]
}

func load(path string) ([]labelled, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var all []labelled
	for record, err := range input.Read(path, file) {
		if err != nil {
			return nil, err
		}
		t := record.Transcript
		if t == nil {
			return nil, fmt.Errorf("%s:%d: this is not a transcript", path, record.Line)
		}
		all = append(all, labelled{conversation.Batch{ConversationID: t.ConversationID, Goal: t.Goal, Turns: metrics.Turns(t.Messages)}, t.Labels})
	}
	return all, nil
}
