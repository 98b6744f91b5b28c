// Package version owns the name of this build.
package version

import "runtime/debug"

// stamp is set by the linker for release archives.
var stamp string

// String returns the release's version, or what Go recorded of the checkout.
func String() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
