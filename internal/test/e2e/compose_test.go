package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/authority"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

type composeService struct {
	Command     []string
	Environment map[string]string
	Healthcheck struct{ Test []string }
	Volumes     []struct{ Type, Source, Target string }
	Ports       []struct {
		HostIP    string `json:"host_ip"`
		Target    int
		Published string
	}
}

// composition runs a compose file's services as plain processes. Only what a
// container would supply changes: each service's port becomes a loopback
// address, and each volume a temporary folder.
type composition struct {
	t        *testing.T
	services map[string]composeService
	ports    map[string]int
	addrs    map[string]string
	folders  map[string]string
}

func readServices(t *testing.T, file string, variables ...string) map[string]composeService {
	cmd := exec.Command(testenv.Program(t, "docker-compose"), "--env-file", os.DevNull, "--file", file, "config", "--format", "json")
	cmd.Dir, cmd.Env, cmd.Stderr = testenv.Root(t), append(variables, "HOME="+t.TempDir()), t.Output()
	out, err := cmd.Output()
	require.NoError(t, err)
	var config struct{ Services map[string]composeService }
	require.NoError(t, json.Unmarshal(out, &config))
	return config.Services
}

func readComposition(t *testing.T, file string, ports map[string]int) *composition {
	services := readServices(t, file)
	require.ElementsMatch(t, slices.Collect(maps.Keys(ports)), slices.Collect(maps.Keys(services)))

	c := &composition{t, services, ports, map[string]string{}, map[string]string{}}
	published := 0
	for name, service := range c.services {
		c.addrs[name], c.folders[name] = testenv.FreeAddress(t), t.TempDir()
		assert.NotEmpty(t, service.Volumes, name)
		require.NotEmpty(t, service.Healthcheck.Test, name)
		for _, port := range service.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, name)
			assert.Equal(t, ports[name], port.Target, name)
			published++
		}
	}
	assert.Equal(t, 1, published)
	return c
}

// localize rewrites a text as the named service would understand it.
func (c *composition) localize(name, text string) string {
	own := regexp.MustCompile(fmt.Sprintf(`(^|0\.0\.0\.0|127\.0\.0\.1):%d\b`, c.ports[name]))
	text = own.ReplaceAllLiteralString(text, c.addrs[name])
	for other, port := range c.ports {
		text = strings.ReplaceAll(text, fmt.Sprintf("%s:%d", other, port), c.addrs[other])
	}
	for _, volume := range c.services[name].Volumes {
		if text == volume.Target {
			return c.folders[name]
		}
	}
	return text
}

func (c *composition) localizeAll(name string, texts []string) (local []string) {
	for _, text := range texts {
		local = append(local, c.localize(name, text))
	}
	return local
}

func (c *composition) environment(name string) []string {
	env := []string{"HOME=" + c.t.TempDir()}
	for key, value := range c.services[name].Environment {
		env = append(env, key+"="+c.localize(name, value))
	}
	return env
}

// healthy is the file's own health check.
func (c *composition) healthy(name string) func(context.Context) error {
	test := c.services[name].Healthcheck.Test
	require.Equal(c.t, "CMD", test[0])
	program := testenv.Program(c.t, test[1])
	return func(ctx context.Context) error {
		return exec.CommandContext(ctx, program, c.localizeAll(name, test[2:])...).Run()
	}
}

func (c *composition) start(name, program string) *testenv.Process {
	return testenv.StartProcess(c.t, testenv.Spec{
		Path: program, Args: c.localizeAll(name, c.services[name].Command), Env: c.environment(name), Ready: c.healthy(name),
	})
}

// person adds a person as `docker compose exec` would, and signs them in at url.
func (c *composition) person(service, name, url string) *rig.Client {
	result := rig.RunWith(c.t, c.environment(service), rig.Password, "user", "add", name, "--password-stdin")
	require.Zero(c.t, result.Code, result.Stderr)
	return rig.Stranger(c.t, url).SignIn(name)
}

// sharePhoto has one new person send another a photo, and checks that it went to MinIO.
func (c *composition) sharePhoto(service, url string) (ben *rig.Client, ref string) {
	ana, ben := c.person(service, "ana", url), c.person(service, "ben", url)
	room := ana.CreateRoom("trip", ben)
	socket := ben.Dial()
	socket.Join(room)
	ref = ana.Upload(rig.Noise(1500, 1)).Ref // Past nginx's default limit.
	ana.Send(room, "k", "the view", ref)
	assert.Equal(c.t, ref, socket.Await("message").Attachments[0].Ref)
	objects, err := os.ReadDir(filepath.Join(c.folders["minio"], c.services[service].Environment["HAGAKI_S3_BUCKET"]))
	require.NoError(c.t, err)
	assert.NotEmpty(c.t, objects)
	return ben, ref
}

func TestComposeRunsHagakiOnMinIO(t *testing.T) {
	t.Parallel()
	c := readComposition(t, "compose.yaml", map[string]int{"hagaki": 4310, "minio": 9000})
	minio := c.start("minio", testenv.Program(t, "minio"))
	hagaki := c.start("hagaki", testenv.Hagaki(t))
	url := "http://" + c.addrs["hagaki"]
	assert.Contains(t, hagaki.Output(), url+"/#invite=")
	ben, ref := c.sharePhoto("hagaki", url)

	hagaki.Stop()
	minio.Stop()
	assert.Error(t, c.healthy("hagaki")(t.Context()))
	assert.Error(t, c.healthy("minio")(t.Context()))
	minio.Start()
	hagaki.Start()
	assert.Equal(t, 200, ben.Do("GET", "/media/"+ref, nil).Status, "the volumes hold all the state")
}

func TestComposeTakesADomain(t *testing.T) {
	t.Parallel()
	services := readServices(t, "compose.yaml", "HAGAKI_DOMAIN="+authority.Domain)
	var published []string
	for _, port := range services["hagaki"].Ports {
		published = append(published, fmt.Sprintf("%s:%s:%d", port.HostIP, port.Published, port.Target))
	}
	assert.ElementsMatch(t, []string{"127.0.0.1:4310:4310", ":443:443", ":80:80"}, published)

	c := readComposition(t, "compose.yaml", map[string]int{"hagaki": 4310, "minio": 9000})
	c.services = services
	site := newPublicSite(t)
	maps.Copy(services["hagaki"].Environment, site.variables)
	c.start("minio", testenv.Program(t, "minio"))
	hagaki := c.start("hagaki", testenv.Hagaki(t))
	site.makeAdministrator(hagaki, "ana")
}

func TestComposeClusterOutlivesANode(t *testing.T) {
	t.Parallel()
	c := readComposition(t, "compose.cluster.yaml",
		map[string]int{"node1": 4310, "node2": 4310, "proxy": 8080, "postgres": 5432, "minio": 9000})

	// The image's entry point makes the database that its variables name.
	postgres, env := testenv.StartPostgres(t), c.services["postgres"].Environment
	c.addrs["postgres"] = postgres.Addr
	conn, err := pgx.Connect(t.Context(), postgres.URL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "CREATE DATABASE "+env["POSTGRES_DB"]+" OWNER "+env["POSTGRES_USER"])
	require.NoError(t, err)
	require.NoError(t, c.healthy("postgres")(t.Context()))
	assert.Contains(t, c.services["node1"].Environment["HAGAKI_DATABASE"], "//"+env["POSTGRES_USER"]+":"+env["POSTGRES_PASSWORD"]+"@")

	c.start("minio", testenv.Program(t, "minio"))
	nodes := []*testenv.Process{c.start("node1", testenv.Hagaki(t)), c.start("node2", testenv.Hagaki(t))}
	config, err := os.ReadFile(c.services["proxy"].Volumes[0].Source)
	require.NoError(t, err)
	startNginx(t, c.localize("proxy", edited(t, string(config), "listen 8080", "listen 0.0.0.0:8080")), c.healthy("proxy"))

	ben, ref := c.sharePhoto("node1", "http://"+c.addrs["proxy"])
	for _, node := range nodes {
		node.Kill()
		rig.Until(t, "the other node serves the photo", func() bool { return ben.Do("GET", "/media/"+ref, nil).Status == 200 })
		node.Start()
	}
}
