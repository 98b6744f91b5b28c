// Package certs owns the certificate of --domain. Nodes share it through the
// database: one at a time asks the authority, and any of them answers its challenge.
//
// It drives x/crypto/acme itself because autocert hides why a challenge or a
// renewal failed, and lets every node order a certificate of its own.
package certs

import (
	"context"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/net/idna"

	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
)

const (
	// topic says that the row has a new certificate.
	topic = "certificate"
	// pollEvery repairs a lost hint, and finds a lease whose node has died.
	pollEvery = 15 * time.Second
	// orderTime bounds one try. Its lease lasts a little longer.
	orderTime = 2 * time.Minute
	leaseTime = orderTime + 30*time.Second

	theRow = ` WHERE domain = $1 AND authority = $2`
)

// Tables lists the tables that this package owns. A backup holds no private key of TLS.
func Tables() []db.Table { return []db.Table{{Name: "certificates", Kept: db.NoRow}} }

// ParseDomain returns a typed or pasted name as a certificate spells it.
func ParseDomain(typed string) (string, error) {
	bare := strings.TrimRight(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), "https://"), "/.")
	name, err := idna.New(idna.MapForLookup(), idna.BidiRule(), idna.VerifyDNSLength(true)).ToASCII(bare)
	if _, notAddress := netip.ParseAddr(name); err != nil || notAddress == nil || !strings.Contains(name, ".") {
		return "", fmt.Errorf("--domain %q must be a name in the DNS, such as chat.example.org, with no port or path", typed)
	}
	return name, nil
}

// Keeper is one node's hold on the certificate.
type Keeper struct {
	db                *db.DB
	log               *slog.Logger
	domain, authority string
	accountKey        crypto.Signer

	current atomic.Pointer[tls.Certificate]
	// first is closed once there is a certificate.
	first chan struct{}
	wake  bell.Bell
}

// New loads what the database holds. Run obtains and renews.
func New(ctx context.Context, d *db.DB, log *slog.Logger, domain, authority string) (*Keeper, error) {
	k := &Keeper{db: d, log: log.With("domain", domain), domain: domain, authority: authority, first: make(chan struct{}), wake: bell.New()}
	_, fresh, err := newKey()
	if err != nil {
		return nil, err
	}
	// Whoever restarts a node has usually mended something, so the wait after a failure ends.
	_, writeErr := d.Exec(ctx, `INSERT INTO certificates (domain, authority, account_key) VALUES ($1, $2, $3)
		ON CONFLICT (domain, authority) DO UPDATE SET retry_at = 0, failures = 0`, domain, authority, fresh)
	// On a full disk the write fails, and the stored certificate must still be served.
	var stored []byte
	if err := d.QueryRow(ctx, `SELECT account_key FROM certificates`+theRow, domain, authority).Scan(&stored); err != nil {
		return nil, errors.Join(writeErr, err)
	}
	key, err := x509.ParsePKCS8PrivateKey(stored)
	if err != nil {
		return nil, fmt.Errorf("read the key of the account at the certificate authority: %w", err)
	}
	k.accountKey = key.(crypto.Signer)
	d.Subscribe(topic, func(string) { k.wake.Ring() })
	_, err = k.load(ctx)
	return k, err
}

// row is what the nodes know together.
type row struct {
	pair     string
	failures int
	// due is when a node should next ask the authority.
	due time.Time
}

// load reads the row, and serves its certificate from then on.
func (k *Keeper) load(ctx context.Context) (r row, err error) {
	var retryAt, leaseEnd int64
	err = k.db.QueryRow(ctx, `SELECT pair, failures, retry_at, lease_end FROM certificates`+theRow, k.domain, k.authority).
		Scan(&r.pair, &r.failures, &retryAt, &leaseEnd)
	if errors.Is(err, db.ErrNoRows) {
		return r, errors.New("its row has left the database; restart this node")
	}
	r.due = time.UnixMilli(max(retryAt, leaseEnd))
	if err != nil || r.pair == "" {
		return r, err
	}
	pair, renewal, err := parsePair(r.pair)
	if err != nil {
		return r, fmt.Errorf("read the stored certificate: %w", err)
	}
	if k.current.Swap(&pair) == nil {
		close(k.first)
	}
	if renewal.After(r.due) {
		r.due = renewal
	}
	return r, nil
}

// parsePair also says when to renew: with a third of the certificate's life
// left for mending whatever stops that.
func parsePair(text string) (pair tls.Certificate, renewal time.Time, err error) {
	if pair, err = tls.X509KeyPair([]byte(text), []byte(text)); err != nil {
		return pair, renewal, err
	}
	return pair, pair.Leaf.NotAfter.Add(-pair.Leaf.NotAfter.Sub(pair.Leaf.NotBefore) / 3), nil
}

// Run obtains the certificate and renews it, until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	for {
		wait := pollEvery
		r, err := k.load(ctx)
		if left := time.Until(r.due); err == nil && left > 0 {
			wait = min(wait, left)
		} else if err == nil {
			if err = k.renew(ctx, r); err == nil {
				wait = 0
			}
		}
		if err != nil && ctx.Err() == nil {
			k.log.Warn("cannot keep the certificate up to date", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-k.wake:
		case <-time.After(wait):
		}
	}
}

// renew makes one try and records its outcome, unless another node got there first.
func (k *Keeper) renew(ctx context.Context, was row) error {
	now := time.Now()
	leased, err := k.db.Exec(ctx, `UPDATE certificates SET lease_end = $5`+theRow+` AND pair = $3 AND lease_end <= $4 AND retry_at <= $4`,
		k.domain, k.authority, was.pair, now.UnixMilli(), now.Add(leaseTime).UnixMilli())
	if err != nil || leased == 0 {
		return err
	}
	k.log.Info("asking for a certificate", "authority", k.authority)
	pair, failure := k.obtain(ctx)

	// The outcome is recorded even while the node stops: a certificate counts against a limit.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return k.db.Write(recording, func(tx *db.Tx) error {
		tx.Queue(`UPDATE certificates SET lease_end = 0, token = ''`+theRow, k.domain, k.authority)
		tx.Signal(topic, "")
		switch {
		case failure == nil:
			tx.Queue(`UPDATE certificates SET pair = $3, failures = 0, trouble = ''`+theRow, k.domain, k.authority, pair)
			tx.AfterCommit(func() { k.log.Info("obtained a certificate") })
		case ctx.Err() == nil:
			pause, trouble := pauseAfter(was.failures, failure), k.explain(failure)
			k.log.Error("cannot obtain a certificate. "+trouble, "again_in", pause.String())
			tx.Queue(`UPDATE certificates SET retry_at = $3, failures = failures + 1, trouble = $4`+theRow,
				k.domain, k.authority, time.Now().Add(pause).UnixMilli(), trouble)
		}
		return nil
	})
}

// pauseAfter grows quickly, since a try can fail two challenges and Let's
// Encrypt allows a name five failed ones an hour.
func pauseAfter(earlierFailures int, failure error) time.Duration {
	pauses := []time.Duration{2 * time.Minute, 15 * time.Minute, time.Hour}
	pause := pauses[min(earlierFailures, len(pauses)-1)]
	if problem, ok := errors.AsType[*acme.Error](failure); ok {
		asked, _ := acme.RateLimit(problem)
		pause = max(pause, asked)
	}
	return pause
}

// Trouble says why the last try failed, or is empty if it did not.
func (k *Keeper) Trouble(ctx context.Context) (trouble string, err error) {
	err = k.db.QueryRow(ctx, `SELECT trouble FROM certificates`+theRow, k.domain, k.authority).Scan(&trouble)
	return trouble, err
}
