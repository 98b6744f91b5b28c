package door

import (
	"net/http"

	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

const (
	newcomersSwitch       = `'owners invite newcomers'`
	ownersInviteNewcomers = `EXISTS (SELECT 1 FROM switches WHERE name = ` + newcomersSwitch + `)`
)

// describeSignIn tells the screens before the app what to offer.
func (s *Service) describeSignIn(w http.ResponseWriter, _ *http.Request) error {
	public := s.env.PublicURL
	return httpx.JSON(w, http.StatusOK, struct {
		PublicURL      string `json:"publicUrl"`
		Loopback       bool   `json:"loopback"`
		Passkeys       bool   `json:"passkeys"`
		Provider       string `json:"provider,omitempty"`
		ProviderSignUp bool   `json:"providerSignUp,omitempty"`
	}{public.String(), auth.IsLoopback(public.Hostname()), s.Accounts.OffersPasskeys(), s.Provider.Name(), s.Provider.MakesAccounts()})
}

type settings struct {
	OwnersInviteNewcomers bool `json:"ownersInviteNewcomers"`
	// Problems are what keeps other people's phones from joining or ringing.
	Problems []problem `json:"problems"`
}

type problem struct {
	Kind string `json:"kind"`
	// Detail is the public URL, or why the certificate failed.
	Detail string `json:"detail"`
}

func (s *Service) getSettings(w http.ResponseWriter, r *http.Request) (err error) {
	now := settings{Problems: []problem{}}
	if now.OwnersInviteNewcomers, err = mayInviteNewcomers(s.db.With(r.Context()), false); err != nil {
		return err
	}
	switch public := s.env.PublicURL; {
	case auth.IsLoopback(public.Hostname()):
		now.Problems = append(now.Problems, problem{"loopback", public.String()})
	case public.Scheme != "https":
		now.Problems = append(now.Problems, problem{"no_https", public.String()})
	}
	trouble, err := s.CertificateTrouble(r.Context())
	if err != nil {
		return err
	}
	if trouble != "" {
		now.Problems = append(now.Problems, problem{"certificate", trouble})
	}
	return httpx.JSON(w, http.StatusOK, now)
}

func (s *Service) changeSettings(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		OwnersInviteNewcomers *bool `json:"ownersInviteNewcomers"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	err := s.Accounts.Administer(r, func(tx *db.Tx) error {
		switch on := body.OwnersInviteNewcomers; {
		case on == nil:
		case *on:
			tx.Queue(`INSERT INTO switches (name) VALUES (` + newcomersSwitch + `) ON CONFLICT DO NOTHING`)
		default:
			tx.Queue(`DELETE FROM switches WHERE name = ` + newcomersSwitch)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.getSettings(w, r)
}
