package main

import (
	"errors"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// loadPublic returns the module's path, and the packages that another module can import.
func loadPublic(dir string) (module string, public []*types.Package, err error) {
	all, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedFiles | packages.NeedModule}, "./...")
	if err != nil {
		return "", nil, err
	}
	var paths []string
	for _, p := range all {
		if p.Name != "main" && len(p.GoFiles) > 0 && !slices.Contains(strings.Split(p.PkgPath, "/"), "internal") {
			module, paths = p.Module.Path, append(paths, p.PkgPath)
		}
	}
	if len(paths) == 0 {
		return "", nil, fmt.Errorf("%s has no public package", dir)
	}
	loaded, err := loadTypes(dir, paths)
	for _, path := range slices.Sorted(maps.Keys(loaded)) {
		public = append(public, loaded[path])
	}
	return module, public, err
}

// importer holds packages by their paths.
type importer map[string]*types.Package

func (i importer) Import(path string) (*types.Package, error) { return i[path], nil }

func loadTypes(dir string, paths []string) (importer, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes | packages.NeedImports}, paths...)
	byPath := importer{}
	for _, p := range loaded {
		byPath[p.PkgPath] = p.Types
		for _, fault := range p.Errors {
			err = errors.Join(err, fault)
		}
	}
	return byPath, err
}
