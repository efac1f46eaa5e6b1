package filter

import "go.yaml.in/yaml/v4"

// UnmarshalYAML reads a filter as keys with values, or on one line as Parse does.
func (f *Filter) UnmarshalYAML(node *yaml.Node) (err error) {
	if node.Kind == yaml.ScalarNode {
		*f, err = Parse(node.Value)
		return err
	}
	type keys Filter
	return node.Decode((*keys)(f))
}
