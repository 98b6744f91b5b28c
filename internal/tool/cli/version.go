package cli

import (
	"runtime"

	"github.com/hagaki/hagaki/internal/version"
)

// Version is `hagaki version`.
type Version struct{}

// Run prints the version.
func (*Version) Run() error {
	return standard().printf("hagaki %s (%s, %s/%s)\n", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
