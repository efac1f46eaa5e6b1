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
