package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/exp/apidiff"
)

// compare lists the changes between two printed APIs. Their imports are those of the module in dir.
func compare(dir string, released, current []byte) (added, broken []string, err error) {
	fset, names := token.NewFileSet(), [2]string{"released", "current"}
	var files [2]*ast.File
	var paths []string
	for i, source := range [2][]byte{released, current} {
		if files[i], err = parser.ParseFile(fset, names[i], source, parser.SkipObjectResolution); err != nil {
			return nil, nil, err
		}
		for _, spec := range files[i].Imports {
			paths = append(paths, strings.Trim(spec.Path.Value, `"`))
		}
	}
	imports, err := loadTypes(dir, paths)
	if err != nil {
		return nil, nil, fmt.Errorf("load the packages that the API mentions: %w", err)
	}
	var sides [2]*types.Package
	for i, file := range files {
		config := types.Config{Importer: imports, IgnoreFuncBodies: true}
		if sides[i], err = config.Check("api", fset, []*ast.File{file}, nil); err != nil {
			return nil, nil, err
		}
	}
	for _, change := range apidiff.Changes(sides[0], sides[1]).Changes {
		if change.Compatible {
			added = append(added, change.Message)
		} else {
			broken = append(broken, change.Message)
		}
	}
	return added, broken, nil
}
