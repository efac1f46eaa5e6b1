// Package access decides whose request it is and what they may do.
package access

import (
	"context"
	"maps"
	"slices"
)

// DefaultProject holds everything when no tokens are configured.
const DefaultProject = "default"

// Visitor is whoever made a request: the holder of a token, or a person whom a proxy vouches for.
type Visitor struct {
	// Project is the one that the request is about.
	Project string
	// Name and Groups are a person's. A token has neither.
	Name   string
	Groups []string
	// Proxy is the one that the request came through, if any.
	Proxy *Proxy
	// InSession says that the token was given on the sign-in page.
	InSession bool

	// rights are by project. They are nil on a server without tokens.
	rights map[string][]Right
}

func holderOf(token Token) Visitor {
	return Visitor{Project: token.Project, rights: map[string][]Right{token.Project: token.Rights}}
}

// Rights returns those that the config gives the visitor in the request's project.
func (v Visitor) Rights() []Right { return v.rights[v.Project] }

// Readable returns the projects whose pages the visitor may read.
func (v Visitor) Readable() []string {
	return slices.DeleteFunc(v.projects(), func(project string) bool { return !include(v.rights[project], Read) })
}

func (v Visitor) projects() []string { return slices.Sorted(maps.Keys(v.rights)) }

type visitorKey struct{}

func withVisitor(ctx context.Context, v Visitor) context.Context {
	return context.WithValue(ctx, visitorKey{}, v)
}

// VisitorOf returns whoever made a request.
func VisitorOf(ctx context.Context) Visitor {
	v, _ := ctx.Value(visitorKey{}).(Visitor)
	return v
}

// WithProject marks a request as that of a project.
func WithProject(ctx context.Context, project string) context.Context {
	v := VisitorOf(ctx)
	v.Project = project
	return withVisitor(ctx, v)
}

// Project returns the one project whose data a request may touch.
func Project(ctx context.Context) string {
	if project := VisitorOf(ctx).Project; project != "" {
		return project
	}
	return DefaultProject
}

// Holds says whether the config gives a request's visitor the right.
func Holds(ctx context.Context, right Right) bool { return include(VisitorOf(ctx).Rights(), right) }

// May is Holds, but also true on a server without tokens.
func May(ctx context.Context, right Right) bool {
	return VisitorOf(ctx).rights == nil || Holds(ctx, right)
}
