package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/server"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

func operatingManual(t *testing.T) string {
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "operating.md"))
	require.NoError(t, err)
	return string(text)
}

// captures returns the distinct texts that a pattern's group matches.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func TestTheManualListsEveryFlagOfServe(t *testing.T) {
	t.Parallel()
	manual, help := operatingManual(t), rig.Run(t, "", "serve", "--help").Stdout
	assert.Equal(t, captures(`(?m)^ {2,6}(--[a-z0-9-]+)`, help), captures("(?m)^\\| `(--[a-z0-9-]+)`", manual))

	for _, flag := range kong.Must(&server.Config{}).Model.Flags {
		if flag.Name == "help" {
			continue
		}
		row := "| `--" + flag.Name + "`"
		if flag.Tag.Has("secret") {
			row += " (secret)"
		}
		if flag.Default == "" {
			row += " | |"
		} else {
			row += " | `" + flag.Default + "` |"
		}
		assert.True(t, strings.Contains(manual, row), "no row starts with %s", row)
	}
}

func TestTheManualListsEveryMetric(t *testing.T) {
	t.Parallel()
	addr, push := testenv.FreeAddress(t), rig.StartPushService(t)
	node := rig.Start(t, "--metrics-listen", addr, "--push-allow", push.URL)

	// A metric with labels appears only once it has counted something.
	ana, ben := node.Person("ana"), node.Person("ben")
	push.Subscribe(ben)
	ana.Send(ana.CreateRoom("trip", ben), "k", "", ana.Upload(rig.Noise(16, 1)).Ref)
	documented := captures("(?m)^\\| `(hagaki_\\w+)`", operatingManual(t))
	var served []string
	rig.Until(t, "every documented metric is served", func() bool {
		served = captures(`# TYPE (hagaki_\w+)`, string(rig.Stranger(t, "http://"+addr).Get("/metrics").Body))
		return len(served) >= len(documented)
	})
	assert.Equal(t, served, documented)
}
