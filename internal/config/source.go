package config

import (
	"fmt"
	"strings"
)

// source remembers where each key stood, by its path, such as metrics[2].threshold.
type source struct {
	file  string
	lines map[string]int
}

// at says where a mistake is: at its key, or for a missing key at what should hold it.
func (s source) at(path string, err error) error {
	if err == nil {
		return nil
	}
	for key := path; key != ""; key = key[:max(strings.LastIndexAny(key, ".["), 0)] {
		if line, ok := s.lines[key]; ok {
			return fmt.Errorf("%s, line %d: %s: %w", s.file, line, path, err)
		}
	}
	return fmt.Errorf("%s: %w", path, err)
}

// within places the error of a section's own Validate. By convention its first
// word is the key at fault.
func (s source) within(section string, err error) error {
	if err == nil {
		return nil
	}
	key, _, _ := strings.Cut(err.Error(), " ")
	if line, ok := s.lines[section+"."+strings.TrimSuffix(key, ":")]; ok {
		return fmt.Errorf("%s, line %d: %s: %w", s.file, line, section, err)
	}
	return s.at(section, err)
}

// has says whether the file holds a key.
func (s source) has(path string) bool { return s.lines[path] > 0 }
