package compat

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
)

// GoNames lists the exported names, with their types, of packages of the module in dir.
func GoNames(dir string, packages ...string) ([]string, error) {
	var names []string
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		file, err := goList(dir, "-export", "-f", "{{.Export}}", path)
		if err != nil {
			return nil, err
		}
		return os.Open(file)
	})
	for _, path := range packages {
		pkg, err := compiled.Import(path)
		if err != nil {
			return nil, err
		}
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				names = append(names, describe(pkg.Name()+"."+name, object)...)
			}
		}
	}
	return names, nil
}

func goList(dir string, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", cmd, err, &complaint)
	}
	return strings.TrimSpace(string(out)), nil
}

func describe(name string, object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{name + " const " + spell(object.Type()) + " = " + object.Val().ExactString()}
	case *types.Var:
		return []string{name + " var " + spell(object.Type())}
	case *types.TypeName:
		return describeType(name, object.Type())
	default:
		return []string{name + " " + spell(object.Type())}
	}
}

// describeType gives each field and method a line, so that adding one changes
// no other. An interface is one line: a new method breaks whoever implements it.
func describeType(name string, t types.Type) []string {
	lines := []string{name + " type " + spell(t.Underlying())}
	if structure, ok := t.Underlying().(*types.Struct); ok {
		lines[0] = name + " type struct"
		for field := range structure.Fields() {
			if field.Exported() {
				lines = append(lines, name+"."+field.Name()+" field "+spell(field.Type()))
			}
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		// What an embedded time.Time brings is Go's promise, and grows with Go.
		if f := method.Obj(); f.Exported() && len(method.Index()) == 1 {
			lines = append(lines, name+"."+f.Name()+" "+spell(f.Type()))
		}
	}
	return lines
}

func spell(t types.Type) string { return types.TypeString(unnamed(t), (*types.Package).Name) }

// unnamed drops the names of parameters and results, which no caller depends on.
func unnamed(t types.Type) types.Type {
	signature, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	strip := func(tuple *types.Tuple) *types.Tuple {
		var variables []*types.Var
		for v := range tuple.Variables() {
			variables = append(variables, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(variables...)
	}
	return types.NewSignatureType(nil, nil, nil, strip(signature.Params()), strip(signature.Results()), signature.Variadic())
}
