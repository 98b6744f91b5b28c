package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/httpx"
)

// ProviderConfig is the flags for signing in through OpenID Connect.
type ProviderConfig struct {
	Issuer       string `name:"oidc-issuer" placeholder:"URL" help:"OpenID Connect provider that people may sign in through. Its redirect URI is the public URL, with a slash at the end."`
	ClientID     string `name:"oidc-client-id" placeholder:"ID" help:"Hagaki's client ID at the provider."`
	ClientSecret string `name:"oidc-client-secret" secret:"" placeholder:"SECRET" help:"Its client secret, unless it is a public client."`
	Name         string `name:"oidc-name" placeholder:"NAME" help:"What the sign-in button calls the provider. Without it, the issuer's host."`
	SignUp       bool   `name:"oidc-sign-up" help:"Make an account for anyone whom the provider signs in."`
}

// Provider signs people in through OpenID Connect's code flow.
type Provider struct {
	accounts *Service
	cfg      ProviderConfig
	client   *http.Client
	// discovered is filled on first use, so a provider that starts later, or is
	// down, keeps nobody else from signing in.
	discovered atomic.Pointer[oidc.Provider]
}

// NewProvider checks the flags. Without an issuer, its routes refuse.
func NewProvider(accounts *Service, cfg ProviderConfig) (*Provider, error) {
	p := &Provider{accounts: accounts, cfg: cfg, client: &http.Client{Timeout: 10 * time.Second}}
	if cfg == (ProviderConfig{}) {
		return p, nil
	}
	if cfg.Issuer == "" || cfg.ClientID == "" {
		return nil, errors.New("OpenID Connect needs both --oidc-issuer and --oidc-client-id")
	}
	issuer, err := url.Parse(cfg.Issuer)
	if err != nil || issuer.Host == "" || (issuer.Scheme != "https" && (issuer.Scheme != "http" || !IsLoopback(issuer.Hostname()))) {
		return nil, fmt.Errorf("--oidc-issuer %q must look like https://auth.example.org; plain HTTP is only for loopback", cfg.Issuer)
	}
	if cfg.Name == "" {
		p.cfg.Name = issuer.Hostname()
	}
	return p, nil
}

// IsLoopback reports whether a URL's host names only the machine that opens it.
func IsLoopback(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.IsLoopback() || addr.IsUnspecified()
	}
	return strings.HasSuffix("."+host, ".localhost")
}

// Name is what people call the provider, or "" if there is none.
func (p *Provider) Name() string { return p.cfg.Name }

// MakesAccounts reports whether anyone whom the provider knows gets an account.
func (p *Provider) MakesAccounts() bool { return p.cfg.SignUp }

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	if p.cfg.Issuer == "" {
		return nil, nil, api.Errorf(api.CodeNotFound, "This server has no OpenID Connect provider.")
	}
	remote := p.discovered.Load()
	if remote == nil {
		var err error
		if remote, err = oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.cfg.Issuer); err != nil {
			p.accounts.env.Log.Warn("cannot read the OpenID Connect provider's description; check --oidc-issuer, to the last slash", "error", err)
			return nil, nil, api.Errorf(api.CodeUnavailable, "The sign-in provider cannot be reached.").Because("oidc_unreachable")
		}
		p.discovered.Store(remote)
	}
	return remote, &oauth2.Config{
		ClientID:     p.cfg.ClientID,
		ClientSecret: p.cfg.ClientSecret,
		Endpoint:     remote.Endpoint(),
		// The provider sends the browser back to the app, which then posts the
		// code. So no route takes a request from another site, and cookies stay Strict.
		RedirectURL: p.accounts.env.Link(""),
		Scopes:      []string{oidc.ScopeOpenID, "profile"},
	}, nil
}

// identity is who the provider says that someone is. Only the issuer and the
// subject identify; the names merely suggest those of a new account.
type identity struct {
	Issuer   string  `json:"iss"`
	Subject  string  `json:"sub"`
	AuthTime float64 `json:"auth_time"`
	names
}

type names struct {
	Username string `json:"preferred_username"`
	Name     string `json:"name"`
}

// clockSlack is how far the provider's clock may be behind.
const clockSlack = time.Minute

// identify exchanges the code of a visit for an identity.
func (p *Provider) identify(ctx context.Context, v visit, code string) (who identity, err error) {
	remote, flow, err := p.discover(ctx)
	if err != nil {
		return who, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	tokens, err := flow.Exchange(ctx, code, oauth2.VerifierOption(v.Verifier))
	if err != nil {
		return who, p.refuse(err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := remote.Verifier(&oidc.Config{ClientID: p.cfg.ClientID}).Verify(ctx, raw)
	if err == nil {
		err = token.Claims(&who)
	}
	switch {
	case err != nil:
		return who, p.refuse(err)
	case token.Nonce != v.Nonce:
		return who, p.refuse(errors.New("the ID token is for another sign-in"))
	case who.Subject == "" || !httpx.Storable(who.Subject):
		return who, p.refuse(errors.New("the ID token has no subject"))
	case v.Purpose == toProve && time.Unix(int64(who.AuthTime), 0).Before(v.Began.Add(-clockSlack)):
		return who, p.refuse(errors.New("the provider did not ask the person to sign in again, or sent no auth_time"))
	}
	// Some providers, Authelia among them, keep the profile out of the ID token.
	if p.cfg.SignUp && v.Purpose == toSignIn && who.Username == "" {
		if info, err := remote.UserInfo(ctx, oauth2.StaticTokenSource(tokens)); err == nil && info.Subject == who.Subject {
			_ = info.Claims(&who.names) // An account can do without them.
		}
	}
	return who, nil
}

func (p *Provider) refuse(cause error) error {
	p.accounts.env.Log.Warn("a sign-in through the OpenID Connect provider failed", "error", cause)
	return errVisitFailed()
}

func errVisitFailed() error {
	return forbidden("oidc_failed", "Signing in through the provider failed, or took too long. Try again.")
}
