package webpush

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	maxEndpoint = 2048
	// nextAddress is how long an address may keep the next one waiting, as
	// when a host's IPv6 route drops packets.
	nextAddress = 2 * time.Second
)

// errNotPublic never quotes the address: that would let a user read private DNS.
var errNotPublic = errors.New("the endpoint is not a public address, and the server's --push-allow does not name it")

// Origin returns a URL's scheme, host and port as a browser writes them.
func Origin(u *url.URL) string {
	host := strings.TrimSuffix(strings.ToLower(u.Host), ":")
	if u.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	} else {
		host = strings.TrimSuffix(host, ":80")
	}
	return u.Scheme + "://" + host
}

// parseOrigins reads the operator's list of exceptions.
func parseOrigins(list []string) (map[string]bool, error) {
	origins := map[string]bool{}
	for _, entry := range list {
		for _, origin := range strings.Fields(entry) {
			u, err := url.Parse(origin)
			if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
				u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || strings.Contains(u.Host, "*") {
				return nil, errors.New("each must be an origin such as http://ntfy.lan:8080, with no path or wildcard")
			}
			origins[Origin(u)] = true
		}
	}
	return origins, nil
}

// Check returns the origin of an endpoint that a user supplied, or why it may
// not be one. A name is judged later, by the addresses that it has at each dial.
func (c *Client) Check(endpoint string) (origin string, err error) {
	if len(endpoint) > maxEndpoint {
		return "", fmt.Errorf("the endpoint may have at most %d bytes", maxEndpoint)
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Hostname() == "" || u.User != nil {
		return "", errors.New("the endpoint must be an https:// URL with no user name")
	}
	origin = Origin(u)
	if c.allowed[origin] {
		return origin, nil
	}
	if u.Scheme != "https" {
		return "", errors.New("the endpoint must use HTTPS, unless the server's --push-allow names it")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	address, err := netip.ParseAddr(host)
	if err == nil && !isPublic(address) || host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return "", errNotPublic
	}
	return origin, nil
}

// Network is how endpoints are reached.
type Network struct {
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// SystemNetwork is the machine's own resolver and sockets.
func SystemNetwork() Network {
	return Network{Resolve: net.DefaultResolver.LookupNetIP, Dial: (&net.Dialer{Timeout: Timeout}).DialContext}
}

// dialPublic resolves once and dials the very address that it checked, so a
// name cannot change its answer in between.
func (n Network) dialPublic(ctx context.Context, network, hostPort string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	addresses, err := n.Resolve(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	addresses = slices.DeleteFunc(addresses, func(a netip.Addr) bool { return !isPublic(a) })
	err = errNotPublic
	for i, address := range addresses {
		patience := nextAddress
		if i == len(addresses)-1 {
			patience = Timeout
		}
		ctx, cancel := context.WithTimeout(ctx, patience)
		var conn net.Conn
		conn, err = n.Dial(ctx, network, net.JoinHostPort(address.Unmap().String(), port))
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return nil, err
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// special holds the ranges that netip counts as global, but that are not
	// reachable from everywhere or that tunnel to an IPv4 address.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),       // this network
		netip.MustParsePrefix("100.64.0.0/10"),   // carrier-grade NAT
		netip.MustParsePrefix("192.0.0.0/24"),    // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),    // documentation
		netip.MustParsePrefix("192.88.99.0/24"),  // 6to4 relays
		netip.MustParsePrefix("198.18.0.0/15"),   // benchmarking
		netip.MustParsePrefix("198.51.100.0/24"), // documentation
		netip.MustParsePrefix("203.0.113.0/24"),  // documentation
		netip.MustParsePrefix("240.0.0.0/4"),     // reserved
		netip.MustParsePrefix("2001::/23"),       // protocol assignments, Teredo among them
		netip.MustParsePrefix("2001:db8::/32"),   // documentation
		netip.MustParsePrefix("2002::/16"),       // 6to4
		netip.MustParsePrefix("3fff::/20"),       // documentation
	}
)

func isPublic(a netip.Addr) bool {
	if a = a.Unmap(); nat64.Contains(a) {
		a = netip.AddrFrom4([4]byte(a.AsSlice()[12:]))
	}
	return a.IsGlobalUnicast() && !a.IsPrivate() && (a.Is4() || globalIPv6.Contains(a)) &&
		!slices.ContainsFunc(special, func(p netip.Prefix) bool { return p.Contains(a) })
}
