package auth

import (
	"net/http"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

func (s *Service) getMe(w http.ResponseWriter, r *http.Request) error {
	caller := From(r.Context())
	me := struct {
		ActorID     string `json:"actorId"`
		DisplayName string `json:"displayName"`
		Admin       bool   `json:"admin"`
		Bot         bool   `json:"bot"`
		DeviceID    string `json:"deviceId"`
		Receipts    bool   `json:"receipts"`

		PasswordResets []reset `json:"passwordResets,omitempty"`
	}{ActorID: caller.ActorID, Admin: caller.Admin, Bot: caller.Bot, DeviceID: caller.DeviceID}
	err := s.db.QueryRow(r.Context(), `SELECT display_name, receipts FROM accounts WHERE id = $1`, caller.ActorID).
		Scan(&me.DisplayName, &me.Receipts)
	if err != nil {
		return err
	}
	if me.PasswordResets, err = s.untoldResets(r.Context(), caller.ActorID, caller.DeviceID); err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, me)
}

func (s *Service) patchMe(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		DisplayName *string `json:"displayName"`
		Receipts    *bool   `json:"receipts"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	actorID := From(r.Context()).ActorID
	err := s.db.Write(r.Context(), func(tx *db.Tx) error {
		if body.DisplayName != nil {
			if err := rename(tx, &Account{ActorID: actorID}, *body.DisplayName); err != nil {
				return err
			}
		}
		if body.Receipts != nil {
			tx.Queue(`UPDATE accounts SET receipts = $2 WHERE id = $1`, actorID, *body.Receipts)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.getMe(w, r)
}

func rename(tx *db.Tx, a *Account, typed string) (err error) {
	if a.DisplayName, err = parseDisplayName(typed); err != nil {
		return err
	}
	tx.Queue(`UPDATE accounts SET display_name = $2 WHERE id = $1 AND NOT deleted`, a.ActorID, a.DisplayName)
	Changed(tx, a.ActorID)
	return nil
}

func (s *Service) listPeople(w http.ResponseWriter, r *http.Request) error {
	type person struct {
		ActorID     string `json:"actorId"`
		DisplayName string `json:"displayName"`
		Bot         bool   `json:"bot"`
		Disabled    bool   `json:"disabled"`
		Deleted     bool   `json:"deleted,omitempty"`
	}
	people, err := db.All(s.db.With(r.Context()),
		func(p *person) []any { return []any{&p.ActorID, &p.DisplayName, &p.Bot, &p.Disabled, &p.Deleted} },
		`SELECT id, display_name, bot, disabled, deleted FROM accounts ORDER BY id`)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"people": people})
}
