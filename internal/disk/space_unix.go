//go:build unix

package disk

import "golang.org/x/sys/unix"

// Space returns the bytes that an ordinary user may still write to the disk
// that holds dir, and that disk's size.
func Space(dir string) (free, total int64, err error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(dir, &fs); err != nil {
		return 0, 0, err
	}
	return bytes(fs.Bavail, fs.Bsize), bytes(fs.Blocks, fs.Bsize), nil
}

// bytes multiplies fields whose types differ by system.
func bytes[B, S int32 | uint32 | int64 | uint64](blocks B, size S) int64 {
	return int64(blocks) * int64(size)
}
