// Package migrations embeds the database's schema. A file is never edited once it is released.
package migrations

import "embed"

// Files holds the numbered SQL files.
//
//go:embed *.sql
var Files embed.FS
