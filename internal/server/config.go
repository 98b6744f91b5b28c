package server

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/certs"
	"github.com/hagaki/hagaki/media"
	"github.com/hagaki/hagaki/notify"
)

// Config is the flags of `hagaki serve`.
type Config struct {
	Listen    string `default:"127.0.0.1:4310" help:"Address to listen on."`
	Data      string `default:"data" help:"Folder for the SQLite database and the attachments."`
	PublicURL string `name:"public-url" placeholder:"URL" help:"Address that people open, with any subpath. Without it, the listening address."`
	Database  string `secret:"" placeholder:"URL" help:"PostgreSQL database, as postgres://USER:PASSWORD@HOST/NAME. Without it, SQLite under --data."`

	Media  media.Config        `embed:"" group:"Attachments"`
	Notify notify.Config       `embed:"" group:"Notifications"`
	OIDC   auth.ProviderConfig `embed:"" group:"Signing in"`

	Domain        string `group:"Hosting" placeholder:"NAME" help:"Serve HTTPS at this name, with a certificate that is obtained and renewed for you. This accepts the authority's terms."`
	ACMEDirectory string `name:"acme-directory" group:"Hosting" default:"https://acme-v02.api.letsencrypt.org/directory" placeholder:"URL" help:"Certificate authority for --domain, if not Let's Encrypt."`
	HTTPSListen   string `name:"https-listen" group:"Hosting" default:":443" help:"With --domain, the address that the name's port 443 reaches."`
	HTTPListen    string `name:"http-listen" group:"Hosting" default:":80" help:"With --domain, the address that the name's port 80 reaches."`

	TLSCert       string        `name:"tls-cert" group:"Hosting" placeholder:"FILE" help:"PEM certificate chain for HTTPS. A renewed one needs no restart."`
	TLSKey        string        `name:"tls-key" group:"Hosting" placeholder:"FILE" help:"PEM private key for HTTPS."`
	TrustedProxy  []string      `group:"Hosting" placeholder:"CIDR" help:"Addresses or ranges of proxies whose X-Forwarded-For is believed."`
	MetricsListen string        `group:"Hosting" placeholder:"ADDRESS" help:"Separate address for /metrics and /debug/pprof/, which need no sign-in."`
	Drain         time.Duration `group:"Hosting" default:"0s" help:"On SIGTERM, keep serving for this long while /readyz answers 503."`
	NoRateLimit   bool          `group:"Hosting" help:"Lift rate limits and the caps on each person, for benchmarks."`
}

// Defaults returns the Config of a command line with no flags.
func Defaults() Config {
	var cfg Config
	if err := kong.ApplyDefaults(&cfg); err != nil {
		panic(err) // Only a wrong struct tag can cause it.
	}
	return cfg
}

// publicURL returns the address that people use, with a path that ends in a slash.
func (c *Config) publicURL(listening net.Addr) (*url.URL, error) {
	if c.PublicURL == "" && c.Domain != "" {
		return &url.URL{Scheme: "https", Host: c.Domain, Path: "/"}, nil
	}
	if c.PublicURL == "" {
		u := &url.URL{Scheme: "http", Host: listening.String(), Path: "/"}
		if c.TLSCert != "" {
			u.Scheme = "https"
		}
		if host, port, _ := net.SplitHostPort(u.Host); net.ParseIP(host).IsUnspecified() {
			u.Host = net.JoinHostPort("localhost", port)
		}
		return u, nil
	}
	u, err := url.Parse(c.PublicURL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" ||
		u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("--public-url %q must look like https://chat.example.org or https://example.org/chat", c.PublicURL)
	}
	if c.Domain != "" && (u.Scheme != "https" || !strings.EqualFold(u.Hostname(), c.Domain)) {
		return nil, fmt.Errorf("--public-url %q does not fit --domain: leave it out, or begin it with https://%s", c.PublicURL, c.Domain)
	}
	// Browsers write an origin in lower case, and without its default port.
	host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return &url.URL{Scheme: u.Scheme, Host: host, Path: strings.TrimRight(u.Path, "/") + "/"}, nil
}

// proxies returns --trusted-proxy as ranges.
func (c *Config) proxies() ([]string, error) {
	var ranges []string
	for _, given := range c.TrustedProxy {
		given = strings.TrimSpace(given)
		if addr, err := netip.ParseAddr(given); err == nil {
			given = netip.PrefixFrom(addr, addr.BitLen()).String()
		}
		if _, err := netip.ParsePrefix(given); err != nil {
			return nil, fmt.Errorf("--trusted-proxy %q must be an address such as 127.0.0.1, or a range such as 192.0.2.0/24", given)
		}
		ranges = append(ranges, given)
	}
	return ranges, nil
}

// check also puts --domain in the form that a certificate has.
func (c *Config) check() (err error) {
	if c.Domain != "" {
		if c.Domain, err = certs.ParseDomain(c.Domain); err != nil {
			return err
		}
	}
	switch {
	case c.Domain != "" && c.TLSCert != "":
		return errors.New("--domain obtains a certificate, and --tls-cert brings one: give only one of them")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key go together: give both, or neither")
	case c.Drain < 0:
		return errors.New("--drain cannot be negative")
	}
	return nil
}
