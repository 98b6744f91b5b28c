//go:build !linux

package ffmpeg

import "os/exec"

// runConfined runs cmd. Only Linux lets one process set another's limits.
func runConfined(cmd *exec.Cmd, _ Job) error { return cmd.Run() }
