package main

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/server/openapi"
	"github.com/hagaki/hagaki/internal/test/compat"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

var update = flag.Bool("update", false, "add what is new to the lists in internal/test/compat")

// The routes come from the OpenAPI document, whose own tests hold it to the server's.
func TestCompatibility(t *testing.T) {
	root := testenv.Root(t)
	names, err := compat.GoNames(root, "github.com/hagaki/hagaki/api", "github.com/hagaki/hagaki/client")
	require.NoError(t, err)
	document := httptest.NewRecorder()
	openapi.Handler("/").ServeHTTP(document, httptest.NewRequest(http.MethodGet, "/", nil))
	routes, fields, err := compat.API(document.Body.Bytes())
	require.NoError(t, err)

	for list, offered := range map[string][]string{
		"names.txt": names, "commands.txt": compat.CommandLine(newParser().Model.Node), "routes.txt": routes, "fields.txt": fields,
	} {
		if err := compat.Check(filepath.Join(root, "internal", "test", "compat", list), offered, *update); err != nil {
			t.Error(err)
		}
	}
}

func TestTheManualHasEveryFlagOfTheClient(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "cli.md"))
	require.NoError(t, err)
	for _, command := range kong.Must(&clientCommands{}).Model.Leaves(false) {
		assert.Contains(t, string(manual), "hagaki "+command.Path())
		for _, flag := range command.Flags {
			assert.Contains(t, string(manual), "`--"+flag.Name)
		}
	}
}
