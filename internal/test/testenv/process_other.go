//go:build !linux

package testenv

import "syscall"

// dieWithParent has no equivalent outside Linux.
func dieWithParent(*syscall.SysProcAttr, syscall.Signal) {}
