package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

const maxPasskeys = 20

// newRelyingParty returns nil where browsers would refuse passkeys: at a bare
// IP address, and over plain HTTP except on localhost.
func newRelyingParty(public *url.URL) *webauthn.WebAuthn {
	host := public.Hostname()
	if public.Scheme != "https" && !strings.HasSuffix("."+host, ".localhost") {
		return nil
	}
	party, err := webauthn.New(&webauthn.Config{
		RPID:          host,
		RPDisplayName: "Hagaki",
		RPOrigins:     []string{public.Scheme + "://" + public.Host},
		// A passkey stands for both the username and the password.
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			ResidentKey:        protocol.ResidentKeyRequirementRequired,
			RequireResidentKey: protocol.ResidentKeyRequired(),
			UserVerification:   protocol.VerificationRequired,
		},
	})
	if err != nil {
		return nil
	}
	return party
}

// OffersPasskeys reports whether passkeys can work at the public URL.
func (s *Service) OffersPasskeys() bool { return s.passkeys != nil }

// keyholder is an account as go-webauthn sees it.
type keyholder struct {
	account Account
	handle  []byte
	keys    []webauthn.Credential
}

func (k keyholder) WebAuthnID() []byte                         { return k.handle }
func (k keyholder) WebAuthnName() string                       { return k.account.ActorID }
func (k keyholder) WebAuthnDisplayName() string                { return k.account.DisplayName }
func (k keyholder) WebAuthnCredentials() []webauthn.Credential { return k.keys }

// loadKeyholder returns the account with those of its passkeys that match where.
func loadKeyholder(q db.Querier, a Account, where string, arg any) (keyholder, error) {
	k := keyholder{account: a}
	err := q.Each(`SELECT user_handle, credential FROM passkeys WHERE `+where, []any{arg}, func(row db.Row) error {
		var record string
		if err := row.Scan(&k.handle, &record); err != nil {
			return err
		}
		k.keys = append(k.keys, webauthn.Credential{})
		return json.Unmarshal([]byte(record), &k.keys[len(k.keys)-1])
	})
	return k, err
}

func (s *Service) offerPasskey(w http.ResponseWriter, r *http.Request) error {
	caller, reader := From(r.Context()), s.db.With(r.Context())
	if err := s.needProof(reader, caller); err != nil {
		return err
	}
	a, err := Find(reader, caller.ActorID)
	if err != nil {
		return err
	}
	return s.beginRegistration(w, r, a)
}

func (s *Service) beginRegistration(w http.ResponseWriter, r *http.Request, a Account) error {
	if s.passkeys == nil {
		return errNoPasskeys()
	}
	holder, err := loadKeyholder(s.db.With(r.Context()), a, "actor_id = $1", a.ActorID)
	if err != nil {
		return err
	}
	if len(holder.keys) >= maxPasskeys {
		return errTooManyPasskeys()
	}
	if holder.handle == nil {
		holder.handle = []byte(rand.Text()) // An authenticator may show it to anyone, so it is not the username.
	}
	options, ceremony, err := s.passkeys.BeginRegistration(holder, webauthn.WithExclusions(webauthn.Credentials(holder.keys).CredentialDescriptors()))
	if err != nil {
		return err
	}
	if err := s.beginCeremony(r, ceremony.Challenge, ticket{kind: registrationTicket, actorID: a.ActorID, data: ceremony}); err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, options)
}

func (s *Service) addPasskey(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Passkey json.RawMessage `json:"passkey"`
		Name    string          `json:"name"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	name, err := parseDeviceName(body.Name)
	if err != nil {
		return err
	}
	caller := From(r.Context())
	err = s.db.Write(r.Context(), func(tx *db.Tx) error {
		if _, err := s.lockProved(tx, caller); err != nil {
			return err
		}
		return s.registerPasskey(tx, caller.ActorID, body.Passkey, name)
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// registerPasskey stores what navigator.credentials.create gave. The caller
// holds the lock on the account.
func (s *Service) registerPasskey(tx *db.Tx, actorID string, response json.RawMessage, name string) error {
	if s.passkeys == nil {
		return errNoPasskeys()
	}
	parsed, err := protocol.ParseCredentialCreationResponseBytes(response)
	if err != nil {
		return s.refusePasskey(err)
	}
	var ceremony webauthn.SessionData
	t := ticket{kind: registrationTicket, data: &ceremony}
	if err := s.redeem(tx, parsed.Response.CollectedClientData.Challenge, &t, errPasskeyRefused()); err != nil {
		return err
	}
	if t.actorID != actorID {
		return errPasskeyRefused()
	}
	key, err := s.passkeys.CreateCredential(keyholder{handle: ceremony.UserID}, ceremony, parsed)
	if err != nil {
		return s.refusePasskey(err)
	}
	record, err := json.Marshal(key)
	if err != nil {
		return err
	}
	added, err := tx.Exec(`INSERT INTO passkeys (id, actor_id, user_handle, name, credential, created_at, used_at)
		VALUES ($1, $2, $3, $4, $5, $6, $6) ON CONFLICT (id) DO NOTHING`,
		passkeyID(key.ID), actorID, ceremony.UserID, cmp.Or(name, unnamedDevice), string(record), s.now().UnixMilli())
	if err != nil || added == 0 {
		return cmp.Or(err, errPasskeyRefused())
	}
	all, err := credentialsOf(tx, actorID)
	if err == nil && len(all.Passkeys) > maxPasskeys {
		return errTooManyPasskeys()
	}
	return err
}

func passkeyID(raw []byte) string { return base64.RawURLEncoding.EncodeToString(raw) }

// challengePasskey names no account, so it tells nothing about who has one.
func (s *Service) challengePasskey(w http.ResponseWriter, r *http.Request) error {
	if s.passkeys == nil {
		return errNoPasskeys()
	}
	options, ceremony, err := s.passkeys.BeginDiscoverableLogin()
	if err != nil {
		return err
	}
	if err := s.beginCeremony(r, ceremony.Challenge, ticket{kind: assertionTicket, data: ceremony}); err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, options)
}

// withPasskey runs work, with the passkey's account locked, if response is a
// true answer of navigator.credentials.get to an unspent challenge.
func (s *Service) withPasskey(ctx context.Context, response json.RawMessage, work func(tx *db.Tx, actorID string) error) error {
	if s.passkeys == nil {
		return errNoPasskeys()
	}
	parsed, err := protocol.ParseCredentialRequestResponseBytes(response)
	if err != nil {
		return s.refusePasskey(err)
	}
	id := passkeyID(parsed.RawID)
	var actorID string
	err = s.db.QueryRow(ctx, `SELECT actor_id FROM passkeys WHERE id = $1`, id).Scan(&actorID)
	if errors.Is(err, db.ErrNoRows) {
		return errPasskeyRefused()
	} else if err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *db.Tx) error {
		a, err := LockEnabled(tx, actorID)
		if err != nil {
			return err
		}
		var ceremony webauthn.SessionData
		if err := s.redeem(tx, parsed.Response.CollectedClientData.Challenge, &ticket{kind: assertionTicket, data: &ceremony}, errPasskeyRefused()); err != nil {
			return err
		}
		// Read under the lock, so that a passkey which a reset has just removed is gone.
		holder, err := loadKeyholder(tx, a, "id = $1", id)
		if err != nil {
			return err
		}
		key, err := s.passkeys.ValidateDiscoverableLogin(func(_, _ []byte) (webauthn.User, error) { return holder, nil }, ceremony, parsed)
		if err == nil && key.Authenticator.CloneWarning {
			err = errors.New("its counter went backwards, as a copied key's would")
		}
		if err != nil {
			return s.refusePasskey(err)
		}
		record, err := json.Marshal(key)
		if err != nil {
			return err
		}
		tx.Queue(`UPDATE passkeys SET credential = $2, used_at = $3 WHERE id = $1`, id, string(record), s.now().UnixMilli())
		return work(tx, actorID)
	})
}

func (s *Service) refusePasskey(cause error) error {
	s.env.Log.Debug("refused a passkey", "error", cause)
	return errPasskeyRefused()
}

func errPasskeyRefused() error {
	return forbidden("passkey_refused", "This passkey is not known here, or its answer came too late.")
}

func errNoPasskeys() error {
	return api.Errorf(api.CodeConflict, "Passkeys need a server that has a domain name and HTTPS.").Because("passkeys_unavailable")
}

func errTooManyPasskeys() error {
	return api.Errorf(api.CodeConflict, "An account may have %d passkeys. Remove one first.", maxPasskeys).
		Because("too_many_passkeys").WithLimit(maxPasskeys)
}
