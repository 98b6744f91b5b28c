package certs

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/acme"
)

func newKey() (key *ecdsa.PrivateKey, der []byte, err error) {
	if key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, nil, err
	}
	der, err = x509.MarshalPKCS8PrivateKey(key)
	return key, der, err
}

func (k *Keeper) client() *acme.Client {
	return &acme.Client{
		Key: k.accountKey, DirectoryURL: k.authority, UserAgent: "hagaki",
		// Only stale nonces and passing faults are worth a retry. A rate limit is reported at once.
		RetryBackoff: func(tries int, _ *http.Request, answer *http.Response) time.Duration {
			if tries > 6 || (answer != nil && answer.StatusCode == http.StatusTooManyRequests) {
				return 0
			}
			return time.Duration(tries) * 200 * time.Millisecond
		},
	}
}

// obtain returns a new key and its chain, as PEM.
func (k *Keeper) obtain(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, orderTime)
	defer cancel()
	client := k.client()
	if _, err := client.Register(ctx, &acme.Account{}, acme.AcceptTOS); err != nil && !errors.Is(err, acme.ErrAccountAlreadyExists) {
		return "", err
	}
	// Either port is enough. A failed challenge spoils its order, so each gets a new one.
	order, err := k.authorize(ctx, client, "tls-alpn-01")
	if _, refused := errors.AsType[*acme.AuthorizationError](err); refused || errors.Is(err, errNotOffered) {
		first := err
		if order, err = k.authorize(ctx, client, "http-01"); err != nil {
			err = errors.Join(err, first)
		}
	}
	if err != nil {
		return "", err
	}
	key, der, err := newKey()
	if err != nil {
		return "", err
	}
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{DNSNames: []string{k.domain}}, key)
	if err != nil {
		return "", err
	}
	chain, _, err := client.CreateCertFromOrder(ctx, order, request, true)
	if err != nil {
		return "", err
	}
	pair := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	for _, certificate := range chain {
		pair = append(pair, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})...)
	}
	// One that is due on arrival would be asked for again without end.
	if _, renewal, err := parsePair(string(pair)); err != nil || !renewal.After(time.Now()) {
		return "", cmp.Or(err, errors.New("by this machine's clock, the new certificate is already near its end"))
	}
	return string(pair), nil
}

var errNotOffered = errors.New("the authority does not offer the challenge")

// authorize returns an order that is ready, having passed one kind of challenge.
func (k *Keeper) authorize(ctx context.Context, client *acme.Client, kind string) (*acme.Order, error) {
	order, err := client.AuthorizeOrder(ctx, acme.DomainIDs(k.domain))
	if err != nil {
		return nil, err
	}
	for _, address := range order.AuthzURLs {
		authorization, err := client.GetAuthorization(ctx, address)
		if err != nil {
			return nil, err
		}
		if authorization.Status == acme.StatusValid {
			continue
		}
		i := slices.IndexFunc(authorization.Challenges, func(c *acme.Challenge) bool { return c.Type == kind })
		if i < 0 {
			return nil, fmt.Errorf("%w %s", errNotOffered, kind)
		}
		challenge := authorization.Challenges[i]
		if _, err := k.db.Exec(ctx, `UPDATE certificates SET token = $3`+theRow, k.domain, k.authority, challenge.Token); err != nil {
			return nil, err
		}
		if _, err := client.Accept(ctx, challenge); err != nil {
			return nil, err
		}
		if _, err := client.WaitAuthorization(ctx, address); err != nil {
			return nil, err
		}
	}
	_, err = client.WaitOrder(ctx, order.URI)
	return order, err
}

// explain puts what to check before the authority's own words.
func (k *Keeper) explain(failure error) string {
	problem, _ := errors.AsType[*acme.Error](failure)
	refused, challenged := errors.AsType[*acme.AuthorizationError](failure)
	if challenged && len(refused.Errors) > 0 {
		problem, _ = errors.AsType[*acme.Error](refused.Errors[0])
	}
	kind := ""
	if problem != nil {
		kind = strings.TrimPrefix(problem.ProblemType, "urn:ietf:params:acme:error:")
	}
	_, unreachable := errors.AsType[*url.Error](failure)

	dns := "that the DNS has an A record for " + k.domain + " with this machine's public address, and no AAAA record with another's"
	ports := "that ports 80 and 443 reach Hagaki through any router and firewall, and that no other web server answers there"
	var advice string
	switch {
	case kind == "rateLimited":
		advice = "The authority's rate limit has been reached, and Hagaki waits until it ends. Keep the database between starts, since it holds the certificate"
	case kind == "dns":
		advice = "Check " + dns
	case kind == "caa":
		advice = "Check that the domain's CAA record in the DNS allows this authority"
	case kind == "rejectedIdentifier":
		advice = "The authority gives no certificate for this name. Check --domain: it must be in the public DNS"
	case unreachable:
		advice = "The authority cannot be reached. Check this machine's connection, its root certificates and --acme-directory"
	case challenged || errors.Is(failure, context.DeadlineExceeded):
		advice = "Check " + dns + ". Check " + ports + ". The authority has a rate limit on failed tries"
	default:
		advice = "The authority refused. Check --acme-directory and this machine's clock"
	}
	return advice + ". The cause: " + strings.ReplaceAll(failure.Error(), "\n", "; ")
}
