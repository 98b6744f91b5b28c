package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

func TestRealSendersPostThroughAHookThatNoLogNames(t *testing.T) {
	t.Parallel()
	alertmanager, apprise := testenv.Program(t, "prometheus-alertmanager"), testenv.Program(t, "apprise")
	node := rig.Start(t, "--log-level=debug")
	ana := node.Person("ana")
	room := ana.CreateRoom("Alerts")
	var hook api.NewHook
	ana.Call(http.MethodPost, "/rooms/"+room+"/hooks", map[string]string{"name": "Monitor"}, &hook)
	u := newShellUser(t, nil)

	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs/hooks.md"))
	require.NoError(t, err)
	recipe := string(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1])
	u.file("alertmanager.yml", []byte(strings.NewReplacer("HOOK_URL", hook.URL, "route:", "route:\n  group_wait: 0s").Replace(recipe)))
	address := testenv.FreeAddress(t)
	testenv.StartProcess(t, testenv.Spec{
		Path: alertmanager, Dir: u.dir, Ready: testenv.Answers("http://" + address + "/-/ready"),
		Args: []string{"--config.file=alertmanager.yml", "--storage.path=.", "--web.listen-address=" + address, "--cluster.listen-address="},
	})
	alert := `[{"labels":{"alertname":"DiskFull"},"annotations":{"summary":"The disk is 97% full"}}]`
	answer, err := ana.HTTP.Post("http://"+address+"/api/v2/alerts", "application/json", strings.NewReader(alert))
	require.NoError(t, err)
	require.NoError(t, answer.Body.Close())
	rig.Until(t, "the alert arrives", func() bool { return len(ana.Messages(room)) == 1 })
	assert.Regexp(t, `^\[FIRING:1\] DiskFull .*\(http.*\)\nThe disk is 97% full$`, ana.Messages(room)[0].Text)

	rest := strings.TrimPrefix(hook.URL, "http://")
	u.shell(fmt.Sprintf("%s -t Backup -b 'It ran' json://%s form://%[2]s mmost://%s",
		apprise, rest, strings.Replace(rest, "/hooks", "", 1)))
	messages := ana.Messages(room)[1:]
	require.Len(t, messages, 3)
	for _, m := range messages {
		assert.Equal(t, "Backup\nIt ran", m.Text)
	}

	assert.Contains(t, node.Output(), "/hooks/")
	assert.NotContains(t, node.Output(), path.Base(hook.URL))
}
