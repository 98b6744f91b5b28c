package auth

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-chi/chi/v5"
	"golang.org/x/oauth2"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/secret"
)

// visitCookie holds a visit's ticket, whose digest is the state. So only the
// browser that began a visit can finish it.
const visitCookie = "hagaki_visit"

// The purposes of a visit.
const (
	toSignIn = "sign-in"
	toLink   = "link"
	toProve  = "prove"
)

// A visit is one trip of a browser to the provider and back.
type visit struct {
	Purpose, Nonce, Verifier string
	Began                    time.Time
	// SessionID is the session that links or proves.
	SessionID string
}

// PublicRoutes adds the two ends of a visit.
func (p *Provider) PublicRoutes(r chi.Router) {
	r.Post("/oidc/start", httpx.Handle(p.start))
	r.Post("/oidc/finish", httpx.Handle(p.finish))
}

func (p *Provider) start(w http.ResponseWriter, r *http.Request) error {
	body := struct {
		Purpose string `json:"purpose"`
	}{toSignIn}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	_, flow, err := p.discover(r.Context())
	if err != nil {
		return err
	}
	s := p.accounts
	v := visit{Purpose: body.Purpose, Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Began: s.now()}
	options := []oauth2.AuthCodeOption{oidc.Nonce(v.Nonce), oauth2.S256ChallengeOption(v.Verifier)}
	switch v.Purpose {
	case toSignIn:
	case toLink, toProve:
		caller, err := s.Authenticate(r)
		if err == nil && v.Purpose == toLink {
			err = s.needProof(s.db.With(r.Context()), caller)
		}
		if err != nil {
			return err
		}
		v.SessionID = caller.ID
		// On a shared computer, the provider may still have someone else signed in.
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"), oauth2.SetAuthURLParam("max_age", "0"))
	default:
		return api.Errorf(api.CodeInvalid, "The purpose is %q, %q or %q.", toSignIn, toLink, toProve)
	}
	token, state := secret.New()
	if err := s.beginCeremony(r, token, ticket{kind: providerTicket, data: v}); err != nil {
		return err
	}
	s.setCookie(w, r, visitCookie, token)
	return httpx.JSON(w, http.StatusOK, map[string]any{"url": flow.AuthCodeURL(state, options...)})
}

func (p *Provider) finish(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		State string `json:"state"`
		Code  string `json:"code"`
		newDevice
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	if err := body.check(); err != nil {
		return err
	}
	s, token := p.accounts, cookie(r, visitCookie)
	if secret.Digest(token) != body.State {
		return errVisitFailed()
	}
	s.setCookie(w, r, visitCookie, "")
	var v visit
	err := s.db.Write(r.Context(), func(tx *db.Tx) error {
		return s.redeem(tx, token, &ticket{kind: providerTicket, data: &v}, errVisitFailed())
	})
	if err != nil {
		return err
	}
	who, err := p.identify(r.Context(), v, body.Code)
	if err != nil {
		return err
	}
	if v.Purpose != toSignIn {
		return p.finishSignedIn(w, r, v, who)
	}
	var session api.Session
	err = s.db.Write(r.Context(), func(tx *db.Tx) error {
		actorID, err := p.lockHolder(tx, who)
		if err == nil {
			session, err = s.signInDevice(tx, actorID, body.newDevice)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.answerSignIn(w, r, session)
}

// holderOf returns "" for an identity that no account has.
func holderOf(tx *db.Tx, who identity) (actorID string, err error) {
	err = tx.QueryRow(`SELECT actor_id FROM identities WHERE issuer = $1 AND subject = $2`, who.Issuer, who.Subject).Scan(&actorID)
	if errors.Is(err, db.ErrNoRows) {
		return "", nil
	}
	return actorID, err
}

// lockHolder locks the identity's account, which it makes if the operator allows that.
func (p *Provider) lockHolder(tx *db.Tx, who identity) (string, error) {
	actorID, err := holderOf(tx, who)
	switch {
	case err != nil:
		return "", err
	case actorID == "" && p.cfg.SignUp:
		return p.enrol(tx, who)
	case actorID == "":
		return "", errUnknownIdentity()
	}
	if _, err := LockEnabled(tx, actorID); err != nil {
		return "", err
	}
	// A reset may have removed the identity before the lock was had.
	if still, err := holderOf(tx, who); still != actorID {
		return "", cmp.Or(err, errUnknownIdentity())
	}
	return actorID, nil
}

// enrol always takes a free username: a name that matches an account's proves nothing.
func (p *Provider) enrol(tx *db.Tx, who identity) (string, error) {
	actorID, err := SuggestUsername(tx, cmp.Or(who.Username, who.Name))
	if err != nil {
		return "", err
	}
	a := Account{ActorID: actorID}
	if a.DisplayName, err = parseDisplayName(who.Name); err != nil {
		a.DisplayName = actorID
	}
	if err := p.accounts.insertAccount(tx, a); err != nil {
		return "", err
	}
	return actorID, addIdentity(tx, who, actorID, true)
}

func addIdentity(tx *db.Tx, who identity, actorID string, founding bool) error {
	added, err := tx.Exec(`INSERT INTO identities (issuer, subject, actor_id, founding) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		who.Issuer, who.Subject, actorID, founding)
	if err == nil && added == 0 {
		return api.Errorf(api.CodeConflict, "Another account here signs in as that person at the provider.").Because("oidc_taken")
	}
	return err
}

// finishSignedIn links or proves.
func (p *Provider) finishSignedIn(w http.ResponseWriter, r *http.Request, v visit, who identity) error {
	s := p.accounts
	caller, err := s.Authenticate(r)
	if err != nil {
		return err
	}
	if caller.ID != v.SessionID {
		return errVisitFailed()
	}
	err = s.db.Write(r.Context(), func(tx *db.Tx) error {
		if _, err := lockAccount(tx, caller.ActorID); err != nil {
			return err
		}
		holder, err := holderOf(tx, who)
		switch {
		case err != nil:
			return err
		case holder == caller.ActorID && v.Purpose == toProve:
			s.recordProof(tx, caller.ID)
			return nil
		case holder == caller.ActorID:
			return nil
		case v.Purpose == toProve:
			return errUnknownIdentity()
		}
		if err := s.needProof(tx, caller); err != nil {
			return err
		}
		tx.Queue(`DELETE FROM identities WHERE actor_id = $1`, caller.ActorID)
		return addIdentity(tx, who, caller.ActorID, false)
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

func errUnknownIdentity() error {
	return forbidden("oidc_unknown", "That person at the provider is not linked to this account, or to any. Sign in another way, and link them in Settings.")
}
