package compat

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// schema is as much of a JSON Schema as holds promises.
type schema struct {
	Ref        string `yaml:"$ref"`
	Type       any    // a name, or a list of them
	Const      any
	Enum       []string
	Required   []string
	Properties map[string]schema
	Items      *schema
	AllOf      []schema `yaml:"allOf"`
	OneOf      []schema `yaml:"oneOf"`
}

type body struct {
	Content map[string]struct{ Schema schema }
}

type operation struct {
	Parameters []struct {
		Name, In string
		Required bool
	}
	RequestBody body `yaml:"requestBody"`
	Responses   map[string]body
}

// API lists an OpenAPI document's routes with what they take and give, and the
// fields of its schemas, the socket's frames among them.
func API(document []byte) (routes, fields []string, err error) {
	var spec struct {
		Paths      map[string]map[string]yaml.Node
		Components struct{ Schemas map[string]schema }
	}
	if err := yaml.Unmarshal(document, &spec); err != nil {
		return nil, nil, err
	}
	for pattern, methods := range spec.Paths {
		delete(methods, "parameters")
		for method, node := range methods {
			var o operation
			if err := node.Decode(&o); err != nil {
				return nil, nil, err
			}
			routes = append(routes, o.describe(pattern+" "+strings.ToUpper(method))...)
		}
	}
	for name, s := range spec.Components.Schemas {
		fields = append(fields, s.describe(name)...)
	}
	return routes, fields, nil
}

func (o operation) describe(route string) []string {
	lines := o.RequestBody.describe(route + " takes")
	for _, p := range o.Parameters {
		lines = append(lines, route+" takes "+p.In+" "+p.Name+mark(p.Required))
	}
	for status, answer := range o.Responses {
		if status != "default" {
			lines = append(append(lines, route+" "+status), answer.describe(route+" "+status)...)
		}
	}
	return lines
}

func (b body) describe(name string) (lines []string) {
	for kind, content := range b.Content {
		lines = append(lines, content.Schema.describe(name+" "+kind)...)
	}
	return lines
}

func (s schema) describe(name string) (lines []string) {
	switch {
	case s.Ref != "":
		lines = append(lines, name+" "+path.Base(s.Ref))
	case s.Const != nil:
		lines = append(lines, fmt.Sprint(name, " = ", s.Const))
	case s.Items != nil:
		lines = s.Items.describe(name + " list of")
	case s.Enum == nil && s.Properties == nil:
		lines = append(lines, strings.TrimSpace(fmt.Sprint(name, " ", cmp.Or(s.Type, ""))))
	}
	for _, choice := range s.Enum {
		lines = append(lines, name+" = "+choice)
	}
	for _, part := range slices.Concat(s.AllOf, s.OneOf) {
		lines = append(lines, part.describe(name)...)
	}
	for field, property := range s.Properties {
		lines = append(lines, property.describe(name+" ."+field+mark(slices.Contains(s.Required, field)))...)
	}
	return lines
}

func mark(required bool) string {
	if required {
		return ""
	}
	return "?"
}
