package model

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

const (
	// format is raised when features change. The earlier ones must then still be read as they were.
	format = 1
	// maxBytes is many times the largest model, unpacked.
	maxBytes = 64 << 20
)

var errNoModel = errors.New("it is not a model that train wrote, or it is damaged")

// New finishes a model whose exported fields are set.
func New(m Model) (*Model, error) {
	m.Format = format
	plain, err := json.Marshal(m)
	if err != nil {
		return nil, fmt.Errorf("the model has a weight that is no number: %w", err)
	}
	return &m, m.prepare(plain)
}

// ID is a hash of all that the model holds.
func (m *Model) ID() string { return m.id }

// Encode returns the model's file: JSON, compressed with gzip.
func (m *Model) Encode() []byte {
	var file bytes.Buffer
	packer := gzip.NewWriter(&file)
	plain, _ := json.Marshal(m) // It came from JSON, or went through New.
	_, _ = packer.Write(plain)  // A buffer takes anything.
	_ = packer.Close()
	return file.Bytes()
}

// Decode reads what Encode wrote.
func Decode(file io.Reader) (*Model, error) {
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoModel, err)
	}
	plain, err := io.ReadAll(io.LimitReader(unpacked, maxBytes))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoModel, err)
	}
	var m Model
	if err = json.Unmarshal(plain, &m); m.Format > format {
		return nil, fmt.Errorf("a later release wrote it, in format %d: upgrade, or train it again", m.Format)
	} else if err != nil {
		return nil, errNoModel
	}
	return &m, m.prepare(plain)
}

// Load reads a model's file.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := Decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Save writes a model's file. It replaces an earlier one at a stroke, as a server may be about to read it.
func (m *Model) Save(path string) error {
	partial := path + ".partial"
	if err := os.WriteFile(partial, m.Encode(), 0o644); err != nil {
		return err
	}
	if err := os.Rename(partial, path); err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	return nil
}

// prepare checks what Predict relies on, and builds its index.
func (m *Model) prepare(plain []byte) error {
	fits := func(f Fit, measures int) bool {
		return len(f.Words) == len(m.Keys) && len(f.HeldOut) == len(m.Examples) && len(f.Measures) == measures &&
			!slices.ContainsFunc(f.Measures, func(m Measure) bool { return m.Spread <= 0 })
	}
	if m.Format != format || m.Scope != conversation.ScopeTurn && m.Scope != conversation.ScopeConversation ||
		len(m.Rarity) != len(m.Keys) || !fits(m.Plain, ShapeMeasures) || !fits(m.Full, ShapeMeasures+len(m.Heuristics)) {
		return errNoModel
	}
	sum := sha256.Sum256(plain)
	m.id, m.slots = hex.EncodeToString(sum[:6]), make(map[uint32]int32, len(m.Keys))
	for slot, key := range m.Keys {
		m.slots[key] = int32(slot)
	}
	return nil
}
