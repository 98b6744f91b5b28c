package compat

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAChangedNameFailsEvenAnUpdate(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example\n\ngo 1.26\n"), 0o600))
	check := func(source string, update bool) error {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "p.go"), []byte("package p\n"+source), 0o600))
		names, err := GoNames(dir, "example")
		require.NoError(t, err)
		return Check(filepath.Join(dir, "list.txt"), names, update)
	}
	require.NoError(t, check(`type T struct{ A int }; func (*T) M(a int) {}`, true))
	assert.NoError(t, check(`type T struct{ A, hidden int }; func (*T) M(renamed int) {}`, false))
	assert.ErrorContains(t, check(`type T struct{ A, B int }; func (*T) M(a int) {}`, false), "p.T.B field int")
	assert.ErrorContains(t, check(`type T struct{ A int }; func (*T) M(a int64) {}`, true), "p.T.M func(int)")
	assert.ErrorContains(t, check(`type T struct{}; func (*T) M(a int) {}`, true), "p.T.A field int")
}
