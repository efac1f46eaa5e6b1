package main

import (
	"go/types"
	"maps"
	"slices"
)

// definition spells out all that a type offers, so that it does not matter which part is embedded.
func (p *printer) definition(name string, t *types.Named) {
	declared, used := p.typeParameters(t.TypeParams())
	switch underlying := t.Underlying().(type) {
	case *types.Interface:
		p.line("\ntype %s%s interface {", name, declared)
		p.interfaceMembers(underlying)
		p.line("}\n")
		return
	case *types.Struct:
		p.line("\ntype %s%s struct {", name, declared)
		p.fields(slices.Collect(underlying.Fields()))
		if t.TypeParams().Len() == 0 && !types.Comparable(t) {
			p.line("_ func() // not comparable")
		}
		// These can be selected, but not named in a literal.
		if promoted := promotedFields(t); len(promoted) > 0 {
			p.line("*promoted_%s%s\n}\ntype promoted_%[1]s%[3]s struct {", name, used, declared)
			p.fields(promoted)
		}
		p.line("}\n")
	default:
		p.line("\ntype %s%s %s\n", name, declared, p.spell(underlying))
	}
	onValue := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		method, receiver := selection.Obj().(*types.Func), name+used
		if onValue.Lookup(method.Pkg(), method.Name()) == nil {
			receiver = "*" + receiver
		}
		if method.Exported() {
			p.line("func (%s) %s%s", receiver, method.Name(), p.signature(method))
		}
	}
}

func (p *printer) interfaceMembers(t *types.Interface) {
	if !t.IsMethodSet() {
		p.line("%s", p.spell(t))
		return
	}
	sealed := false
	for method := range t.Methods() {
		if method.Exported() {
			p.line("%s%s", method.Name(), p.signature(method))
		} else {
			sealed = true
		}
	}
	if sealed {
		p.line("sealed()")
	}
}

func (p *printer) fields(fields []*types.Var) {
	for _, field := range fields {
		if field.Exported() {
			p.line("%s %s", field.Name(), p.spell(field.Type()))
		}
	}
}

// promotedFields returns the exported fields that t has through embedding.
func promotedFields(t types.Type) []*types.Var {
	promoted, seen := map[string]*types.Var{}, map[*types.Var]bool{}
	var visit func(types.Type)
	visit = func(part types.Type) {
		if pointer, ok := part.Underlying().(*types.Pointer); ok {
			part = pointer.Elem()
		}
		fields, ok := part.Underlying().(*types.Struct)
		if !ok {
			return
		}
		for field := range fields.Fields() {
			// The lookup knows which names are shadowed or ambiguous.
			if found, path, _ := types.LookupFieldOrMethod(t, true, nil, field.Name()); found == field && len(path) > 1 {
				promoted[field.Name()] = field
			}
			if field.Embedded() && !seen[field] {
				seen[field] = true
				visit(field.Type())
			}
		}
	}
	visit(t)
	var fields []*types.Var
	for _, name := range slices.Sorted(maps.Keys(promoted)) {
		fields = append(fields, promoted[name])
	}
	return fields
}
