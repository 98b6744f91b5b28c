package auth

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
)

// SignUp is the form that makes an account. Whoever calls with it has checked
// that the person may have one. A passkey makes the password optional.
type SignUp struct {
	Username    string          `json:"username"`
	DisplayName string          `json:"displayName"`
	Password    string          `json:"password"`
	Passkey     json.RawMessage `json:"passkey"`
	DeviceName  string          `json:"deviceName"`
}

// Applicant is a SignUp that has been checked, with its password hashed.
type Applicant struct {
	account Account
	passkey json.RawMessage
	device  newDevice
}

// Prepare does the part of making an account that is too slow for a transaction.
func (s *Service) Prepare(ctx context.Context, form SignUp) (a Applicant, err error) {
	a.passkey, a.device = form.Passkey, newDevice{DeviceName: form.DeviceName}
	if err := a.device.check(); err != nil {
		return a, err
	}
	if a.account, err = newAccount(form.Username, form.DisplayName); err != nil {
		return a, err
	}
	if form.Password != "" || !given(form.Passkey) {
		a.account.password, err = s.passwords.hash(ctx, form.Password)
	}
	return a, err
}

// Enrol makes the account and signs its first device in. Welcome must follow the commit.
func (s *Service) Enrol(tx *db.Tx, a Applicant, admin bool) (api.Session, error) {
	a.account.Admin = admin
	if err := s.insertAccount(tx, a.account); err != nil {
		return api.Session{}, err
	}
	if given(a.passkey) {
		if err := s.registerPasskey(tx, a.account.ActorID, a.passkey, a.device.DeviceName); err != nil {
			return api.Session{}, err
		}
	}
	return s.signInDevice(tx, a.account.ActorID, a.device)
}

// OfferFirstPasskey answers with the options that make the passkey of a SignUp.
// The names are checked now, since a refusal later would leave a useless
// passkey on the person's device.
func (s *Service) OfferFirstPasskey(w http.ResponseWriter, r *http.Request, form SignUp) error {
	a, err := newAccount(form.Username, form.DisplayName)
	if err != nil {
		return err
	}
	var taken bool
	if err := s.db.QueryRow(r.Context(), `SELECT EXISTS (SELECT 1 FROM accounts WHERE id = $1)`, a.ActorID).Scan(&taken); err != nil {
		return err
	}
	if taken {
		return errTaken(a.ActorID)
	}
	return s.beginRegistration(w, r, a)
}

func given(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }
