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
	}{ActorID: caller.ActorID, Admin: caller.Admin, Bot: caller.Bot, DeviceID: caller.DeviceID}
	err := s.db.QueryRow(r.Context(), `SELECT display_name, receipts FROM accounts WHERE id = $1`, caller.ActorID).
		Scan(&me.DisplayName, &me.Receipts)
	if err != nil {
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
			name, err := parseDisplayName(*body.DisplayName)
			if err != nil {
				return err
			}
			tx.Queue(`UPDATE accounts SET display_name = $2 WHERE id = $1`, actorID, name)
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

func (s *Service) changePassword(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Current  string `json:"current"`
		Password string `json:"password"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	hash, err := s.passwords.hash(r.Context(), body.Password)
	if err != nil {
		return err
	}
	caller := From(r.Context())
	// Not unauthenticated, which would tell the app that its session is over.
	wrong := forbidden("The current password is wrong.")
	err = s.withPassword(r, caller.ActorID, body.Current, wrong, func(tx *db.Tx) error {
		return s.replacePassword(tx, caller.ActorID, hash, caller.ID)
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

func (s *Service) listPeople(w http.ResponseWriter, r *http.Request) error {
	type person struct {
		ActorID     string `json:"actorId"`
		DisplayName string `json:"displayName"`
		Bot         bool   `json:"bot"`
		Disabled    bool   `json:"disabled"`
	}
	people, err := db.All(s.db.With(r.Context()),
		func(p *person) []any { return []any{&p.ActorID, &p.DisplayName, &p.Bot, &p.Disabled} },
		`SELECT id, display_name, bot, disabled FROM accounts ORDER BY id`)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"people": people})
}
