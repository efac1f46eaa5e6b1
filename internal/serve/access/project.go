// Package access decides whose request it is and what they may do.
package access

import "context"

// DefaultProject holds everything when no tokens are configured.
const DefaultProject = "default"

type projectKey struct{}

// WithProject marks a request as that of a project.
func WithProject(ctx context.Context, project string) context.Context {
	return context.WithValue(ctx, projectKey{}, project)
}

// Project returns the one project whose data a request may touch.
func Project(ctx context.Context) string {
	if project, ok := ctx.Value(projectKey{}).(string); ok {
		return project
	}
	return DefaultProject
}

type tokenKey struct{}

// Holds says whether a request bore a token with the right.
func Holds(ctx context.Context, right Right) bool {
	token, _ := ctx.Value(tokenKey{}).(Token)
	return token.has(right)
}

// May is Holds, but also true on a server without tokens.
func May(ctx context.Context, right Right) bool {
	return ctx.Value(tokenKey{}) == nil || Holds(ctx, right)
}
