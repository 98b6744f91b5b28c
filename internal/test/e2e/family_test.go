package e2e

import (
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/authority"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// publicSite stands for the internet around a server that has --domain.
type publicSite struct {
	*authority.Authority
	t             *testing.T
	plain, secure string
	// variables move the server's ports and its authority to loopback.
	variables map[string]string
	// visitor trusts only the authority's root.
	visitor *rig.Client
}

func newPublicSite(t *testing.T) (s publicSite) {
	s = publicSite{t: t, plain: testenv.FreeAddress(t), secure: testenv.FreeAddress(t)}
	var err error
	s.Authority, err = authority.Start(s.plain, s.secure, 24*time.Hour)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	own := filepath.Join(t.TempDir(), "authority.pem")
	require.NoError(t, os.WriteFile(own, s.Own, 0o600))
	s.variables = map[string]string{
		"HAGAKI_ACME_DIRECTORY": s.Directory, "SSL_CERT_FILE": own, "HAGAKI_HTTPS_LISTEN": s.secure, "HAGAKI_HTTP_LISTEN": s.plain,
	}
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(s.Root))
	s.visitor = rig.Stranger(t, "https://"+authority.Domain)
	s.visitor.HTTP.Transport = certificate{roots: roots}.transport(s.secure)
	return s
}

// makeAdministrator opens the link that the server printed.
func (s publicSite) makeAdministrator(server *testenv.Process, name string) *rig.Client {
	var link []string
	rig.Until(s.t, "the link is printed, and HTTPS answers", func() bool {
		link = regexp.MustCompile(`https://chat\.example\.org/#invite=(\w+)`).FindStringSubmatch(server.Output())
		_, err := s.visitor.Fetch(s.t.Context(), "GET", "/healthz", nil)
		return link != nil && err == nil
	})
	admin := s.visitor.On(s.visitor.URL)
	admin.Call("POST", "/accounts", map[string]string{"invitation": link[1], "username": name, "password": rig.Password}, &admin.Session)
	return admin
}

// serve runs a command line in the user's folder.
func (s publicSite) serve(u shellUser, line string) *testenv.Process {
	local := testenv.FreeAddress(s.t)
	env := append([]string{"HAGAKI_LISTEN=" + local}, u.env...)
	for name, value := range s.variables {
		env = append(env, name+"="+value)
	}
	return testenv.StartProcess(s.t, testenv.Spec{
		Path: "/bin/sh", Args: []string{"-c", "exec " + line}, Env: env, Dir: u.dir, Ready: testenv.Answers("http://" + local + "/readyz"),
	})
}

func repositoryFile(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
	require.NoError(t, err)
	return string(text)
}

func TestTheFamilyGuideRuns(t *testing.T) {
	t.Parallel()
	var commands []string
	for _, block := range shellBlock.FindAllStringSubmatch(repositoryFile(t, "docs/family.md"), -1) {
		commands = append(commands, strings.TrimSpace(block[2]))
	}
	require.Len(t, commands, 4, "this test runs each of them")
	serve, backup, restore, newPassword := commands[0], commands[1], commands[2], commands[3]
	site, u := newPublicSite(t), newShellUser(t, nil)
	server := site.serve(u, serve)
	ana := site.makeAdministrator(server, "ana")

	room, socket := ana.CreateRoom("Family"), ana.Dial()
	socket.Join(room)
	ana.Send(room, "k", "over a real certificate")
	assert.Equal(t, "over a real certificate", socket.Await("message").Text)
	socket.Close()
	assert.JSONEq(t, `{"ownersInviteNewcomers":false,"problems":[]}`, string(ana.Do("GET", "/admin/settings", nil).Body))
	plain := rig.Stranger(t, "http://"+site.plain)
	plain.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	assert.Equal(t, ana.URL+"/rooms/"+room, plain.Get("/rooms/"+room).Header.Get("Location"))

	server.Stop()
	server.Start()
	assert.Len(t, ana.Messages(room), 1)
	assert.EqualValues(t, 1, site.Issued.Load(), "a restart keeps the certificate")

	u.shell(backup)
	server.Stop()
	require.NoError(t, os.RemoveAll(filepath.Join(u.dir, "data")))
	u.shell(restore)
	u.shell("echo 'a new password' | " + newPassword + " --password-stdin")
	server.Start()
	rig.Until(t, "the restored server has a certificate", func() bool {
		_, err := site.visitor.Fetch(t.Context(), "GET", "/healthz", nil)
		return err == nil
	})
	ana.Call("POST", "/sessions", map[string]string{"username": "ana", "password": "a new password"}, &ana.Session)
	assert.Len(t, ana.Messages(room), 1)
}

func TestTheSystemdUnitsCommandServes(t *testing.T) {
	t.Parallel()
	line := regexp.MustCompile(`(?m)^ExecStart=(.*)`).FindStringSubmatch(repositoryFile(t, "deploy/hagaki.service"))[1]
	site := newPublicSite(t)
	site.makeAdministrator(site.serve(newShellUser(t, nil), edited(t, line, "/usr/local/bin/", "", "/var/lib/", "")), "ana")
}

func TestADomainThatCannotWorkIsExplained(t *testing.T) {
	t.Parallel()
	site, u := newPublicSite(t), newShellUser(t, nil)
	server := site.serve(u, "hagaki serve --domain other.example.org")
	rig.Until(t, "the log says what to check", func() bool { return strings.Contains(server.Output(), "A record for other.example.org") })

	u.env = append(u.env, "HAGAKI_LISTEN=127.0.0.1:0", "HAGAKI_DATA="+t.TempDir(), "HAGAKI_ACME_DIRECTORY="+site.Directory,
		"HAGAKI_HTTPS_LISTEN="+site.secure, "HAGAKI_HTTP_LISTEN="+site.plain)
	for want, flags := range map[string][]string{
		"stop any other web server": {"--domain", authority.Domain},
		"does not fit --domain":     {"--domain", authority.Domain, "--public-url", "http://" + authority.Domain},
		"no port or path":           {"--domain", authority.Domain + ":8443"},
		"give only one of them":     {"--domain", authority.Domain, "--tls-cert", "a", "--tls-key", "b"},
	} {
		assert.Contains(t, u.exits(1, "", append([]string{"serve"}, flags...)...), want)
	}
}
