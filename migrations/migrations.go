// Package migrations embeds the numbered SQL files that build the schema.
// A file never changes once it has been released.
package migrations

import "embed"

// Files holds the migrations, in goose's format.
//
//go:embed *.sql
var Files embed.FS
