//go:build !linux || race

package picture

import "os"

func executable() (string, error) { return os.Executable() }

// confine does nothing where the kernel has no such limits, or where the race
// detector's own memory would exceed them. The parent's deadline still holds.
func confine(int64) error { return nil }
