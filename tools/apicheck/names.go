package main

import (
	"go/types"
	"regexp"
	"strings"
)

var (
	notInName = regexp.MustCompile(`\W`)
	// qualified matches a type's name as spell has go/types write it.
	qualified = regexp.MustCompile(`«([^»]+)»\.(\w+)`)
)

// publicName writes storage.Store as Storage_Store.
func (p *printer) publicName(object types.Object) string {
	name := p.flatName(object)
	return strings.ToUpper(name[:1]) + name[1:]
}

func (p *printer) flatName(object types.Object) string {
	folder := strings.TrimPrefix(object.Pkg().Path(), p.module+"/")
	return notInName.ReplaceAllString(folder, "_") + "_" + object.Name()
}

// nameTypes gives each type that users can name one of its public names, by preference not an alias.
func (p *printer) nameTypes(objects []types.Object) {
	for _, object := range objects {
		declared, isType := object.(*types.TypeName)
		named, isNamed := types.Unalias(object.Type()).(*types.Named)
		if !isType || !isNamed || !p.owns(named.Obj().Pkg()) || named.TypeArgs().Len() > 0 {
			continue
		}
		if p.names[named.Obj()] == "" || !declared.IsAlias() {
			p.names[named.Obj()] = p.publicName(object)
		}
	}
}

func (p *printer) owns(pkg *types.Package) bool {
	return pkg != nil && strings.HasPrefix(pkg.Path()+"/", p.module+"/")
}

// spell writes a type in the names of the printed package.
func (p *printer) spell(t types.Type) string {
	mentioned := map[string]*types.Package{}
	text := types.TypeString(t, func(pkg *types.Package) string {
		mentioned[pkg.Path()] = pkg
		return "«" + pkg.Path() + "»"
	})
	return qualified.ReplaceAllStringFunc(text, func(match string) string {
		parts := qualified.FindStringSubmatch(match)
		pkg, name := mentioned[parts[1]], parts[2]
		if !p.owns(pkg) {
			return p.importName(pkg) + "." + name
		}
		return p.typeName(pkg.Scope().Lookup(name).(*types.TypeName))
	})
}

// typeName leaves a type unexported if users can reach it but not name it.
// apidiff lets such a type change its name, and still compares its members.
func (p *printer) typeName(object *types.TypeName) string {
	if alias, ok := object.Type().(*types.Alias); ok && alias.TypeParams().Len() == 0 {
		return p.spell(types.Unalias(alias))
	}
	if p.names[object] == "" {
		p.names[object] = p.flatName(object)
		p.reached = append(p.reached, object)
	}
	return p.names[object]
}

func (p *printer) importName(pkg *types.Package) string {
	name := pkg.Name()
	for p.imports[name] != "" && p.imports[name] != pkg.Path() {
		name += "_"
	}
	p.imports[name] = pkg.Path()
	return name
}
