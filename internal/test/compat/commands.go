package compat

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// CommandLine lists the commands below node, their arguments, and their flags
// with types, defaults and variables.
func CommandLine(node *kong.Node) []string {
	command := node.FullPath()
	lines := []string{command}
	for i, argument := range node.Positional {
		lines = append(lines, fmt.Sprintf("%s argument %d%s", command, i+1, traits(argument)))
	}
	for _, flag := range node.Flags {
		name := command + " --" + flag.Name
		lines = append(lines, name+traits(flag.Value))
		if flag.Short != 0 {
			lines = append(lines, fmt.Sprintf("%s is -%c", name, flag.Short))
		}
		for _, variable := range flag.Envs {
			lines = append(lines, name+" is "+variable)
			if flag.Tag.Has("secret") {
				lines = append(lines, name+" is in "+variable+"_FILE")
			}
		}
		if flag.Enum != "" {
			for _, choice := range flag.EnumSlice() {
				lines = append(lines, name+" takes "+choice)
			}
		}
	}
	for _, child := range node.Children {
		lines = append(lines, CommandLine(child)...)
	}
	return lines
}

func traits(v *kong.Value) string {
	said := " " + strings.TrimPrefix(v.Target.Type().String(), "*")
	if v.Required {
		said += " required"
	}
	if v.HasDefault {
		said += " = " + v.Default
	}
	return said
}
