// Package release names the version that both binaries report.
package release

// Version is set at link time by scripts/dist.
var Version = "0.1.0-dev"
