package auth

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/secret"
)

const (
	day                   = 24 * time.Hour
	defaultInvitationLife = 7 * day
	maxInvitationLife     = 90 * day

	// A setup link is an invitation that nobody made. Only digests are stored,
	// so each start of each node prints a link of its own; using one ends all.
	deleteSetupLinks = `DELETE FROM invitations WHERE created_by = ''`

	selectInvitations = `SELECT id, admin, created_by, created_at, expires_at FROM invitations WHERE expires_at > $1 `
)

type invitation struct {
	InvitationID string    `json:"invitationId"`
	Admin        bool      `json:"admin"`
	CreatedBy    string    `json:"createdBy"`
	CreatedAt    timestamp `json:"createdAt"`
	ExpiresAt    timestamp `json:"expiresAt"`
	// URL is known only when the invitation is made.
	URL string `json:"url,omitempty"`
}

func (i *invitation) fields() []any {
	return []any{&i.InvitationID, &i.Admin, &i.CreatedBy, &i.CreatedAt.ms, &i.ExpiresAt.ms}
}

// SetupLink returns a new one-time link that makes the first administrator, or
// "" once there is one.
func (s *Service) SetupLink(ctx context.Context) (link string, err error) {
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		has, err := hasAdmin(tx)
		if err == nil && !has {
			link = s.addInvitation(tx, "", true, defaultInvitationLife).URL
		}
		return err
	})
	return link, err
}

func (s *Service) addInvitation(tx *db.Tx, createdBy string, admin bool, life time.Duration) invitation {
	token, digest := secret.New()
	now := s.now()
	made := invitation{
		InvitationID: db.NewID(),
		Admin:        admin,
		CreatedBy:    createdBy,
		CreatedAt:    timestamp{now.UnixMilli()},
		ExpiresAt:    timestamp{now.Add(life).UnixMilli()},
		URL:          s.env.Link("#invite=" + token), // A fragment reaches no proxy's log.
	}
	tx.Queue(`DELETE FROM invitations WHERE expires_at <= $1`, made.CreatedAt.ms)
	tx.Queue(`INSERT INTO invitations (id, digest, admin, created_by, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6)`,
		made.InvitationID, digest, admin, createdBy, made.CreatedAt.ms, made.ExpiresAt.ms)
	return made
}

func (s *Service) invite(w http.ResponseWriter, r *http.Request) error {
	body := struct {
		Admin            bool  `json:"admin"`
		ExpiresInSeconds int64 `json:"expiresInSeconds"`
	}{ExpiresInSeconds: int64(defaultInvitationLife.Seconds())}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	if most := int64(maxInvitationLife.Seconds()); body.ExpiresInSeconds < 1 || body.ExpiresInSeconds > most {
		return api.Errorf(api.CodeInvalid, "The field expiresInSeconds must be from 1 to %d (%d days).", most, maxInvitationLife/day)
	}
	var made invitation
	err := s.administer(r, func(tx *db.Tx) error {
		made = s.addInvitation(tx, From(r.Context()).ActorID, body.Admin, time.Duration(body.ExpiresInSeconds)*time.Second)
		return nil
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, made)
}

func (s *Service) listInvitations(w http.ResponseWriter, r *http.Request) error {
	open, err := db.All(s.db.With(r.Context()), (*invitation).fields,
		selectInvitations+`AND created_by <> '' ORDER BY created_at DESC, id`, s.now().UnixMilli())
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"invitations": open})
}

func (s *Service) withdrawInvitation(w http.ResponseWriter, r *http.Request) error {
	err := s.administer(r, func(tx *db.Tx) error { return deleteInvitation(tx, httpx.Param(r, "invitationId")) })
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

func deleteInvitation(tx *db.Tx, id string) error {
	deleted, err := tx.Exec(`DELETE FROM invitations WHERE id = $1`, id)
	if err == nil && deleted == 0 {
		return errNoInvitation()
	}
	return err
}

func (s *Service) findInvitation(ctx context.Context, token string) (invitation, error) {
	var found invitation
	err := s.db.QueryRow(ctx, selectInvitations+`AND digest = $2`, s.now().UnixMilli(), secret.Digest(strings.TrimSpace(token))).
		Scan(found.fields()...)
	if errors.Is(err, db.ErrNoRows) {
		return found, errNoInvitation()
	}
	return found, err
}

func (s *Service) checkInvitation(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Invitation string `json:"invitation"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	found, err := s.findInvitation(r.Context(), body.Invitation)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"admin": found.Admin, "expiresAt": found.ExpiresAt})
}

func (s *Service) acceptInvitation(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Invitation  string `json:"invitation"`
		Username    string `json:"username"`
		Password    string `json:"password"`
		DisplayName string `json:"displayName"`
		DeviceName  string `json:"deviceName"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	// First, so that a stranger can neither cost a hash nor try usernames.
	found, err := s.findInvitation(r.Context(), body.Invitation)
	if err != nil {
		return err
	}
	deviceName, err := parseDeviceName(body.DeviceName)
	if err != nil {
		return err
	}
	person, err := s.newPerson(r.Context(), body.Username, body.DisplayName, body.Password)
	if err != nil {
		return err
	}
	person.Admin = found.Admin

	var session api.Session
	err = s.db.Write(r.Context(), func(tx *db.Tx) (err error) {
		if err := spendInvitation(tx, found); err != nil {
			return err
		}
		if err := s.insertAccount(tx, person); err != nil {
			return err
		}
		session, err = s.signInDevice(tx, person.ActorID, "", deviceName)
		return err
	})
	if err != nil {
		return err
	}
	s.setCookie(w, r, session.Token)
	return httpx.JSON(w, http.StatusCreated, session)
}

// spendInvitation lets one of several racing callers through: the others wait
// on the deleted rows, and then find them gone.
func spendInvitation(tx *db.Tx, i invitation) error {
	if i.CreatedBy != "" {
		return deleteInvitation(tx, i.InvitationID)
	}
	deleted, err := tx.Exec(deleteSetupLinks)
	if err != nil {
		return err
	}
	// A node that started during the first use may have added a link since.
	has, err := hasAdmin(tx)
	if err == nil && (has || deleted == 0) {
		return errNoInvitation()
	}
	return err
}

func errNoInvitation() error {
	return api.Errorf(api.CodeNotFound, "This invitation has been used, has expired or was withdrawn.")
}
