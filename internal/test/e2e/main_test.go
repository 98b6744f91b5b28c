// Package e2e tests the built binary from outside, through package rig.
package e2e

import (
	"testing"

	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
