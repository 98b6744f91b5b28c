package door

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/secret"
)

const (
	day         = 24 * time.Hour
	defaultLife = 7 * day
	maxLife     = 90 * day
	maxUses     = 1000
	maxLabel    = 100

	// A setup link is an invitation that nobody made. Only digests are stored,
	// so each start of each node prints a link of its own; using one ends all.
	deleteSetupLinks = `DELETE FROM invitations WHERE created_by = ''`

	// Whether a link makes accounts rests on its maker's right both then and now.
	selectInvitations = `
		SELECT i.id, i.label, i.admin, i.uses, i.used, i.created_by, i.created_at, i.expires_at, i.room_id <> '', i.room_id, i.owner_since,
			i.newcomers AND (COALESCE(a.admin, TRUE) OR ` + ownersInviteNewcomers + `), COALESCE(a.display_name, '')
		FROM invitations i LEFT JOIN accounts a ON a.id = i.created_by WHERE i.expires_at > $1 `
)

type invitation struct {
	InvitationID string         `json:"invitationId"`
	Label        string         `json:"label"`
	Admin        bool           `json:"admin"`
	Uses         int64          `json:"uses"`
	Used         int64          `json:"used"`
	CreatedBy    string         `json:"createdBy"`
	CreatedAt    auth.Timestamp `json:"createdAt"`
	ExpiresAt    auth.Timestamp `json:"expiresAt"`
	// ToRoom does not say which: an administrator may list a link to a room that they are not in.
	ToRoom bool `json:"toRoom"`
	// Newcomers says that it makes accounts.
	Newcomers bool `json:"newcomers"`
	// URL is known only when the invitation is made.
	URL string `json:"url,omitempty"`

	roomID, makerName string
	ownerSince        int64
}

func (i *invitation) fields() []any {
	return []any{
		&i.InvitationID, &i.Label, &i.Admin, &i.Uses, &i.Used, &i.CreatedBy, &i.CreatedAt.Millis, &i.ExpiresAt.Millis,
		&i.ToRoom, &i.roomID, &i.ownerSince, &i.Newcomers, &i.makerName,
	}
}

// backedBy judges the maker's standing in the link's room. A link lasts only
// as long as the ownership under which it was made.
func (i invitation) backedBy(maker roomlog.Standing, err error) error {
	if errors.Is(err, roomlog.NoRoom()) || (err == nil && (maker.Role != roomlog.Owner || maker.Since != i.ownerSince)) {
		return errSpent()
	}
	return err
}

// inForce returns the name of the link's room, if it has one, or errSpent if
// the link no longer works.
func (i invitation) inForce(q db.Querier) (roomName string, err error) {
	switch {
	case i.Used >= i.Uses:
		return "", errSpent()
	case i.CreatedBy == "":
		has, err := auth.HasAdmin(q)
		if err == nil && has {
			return "", errSpent()
		}
		return "", err
	case i.ToRoom:
		maker, err := roomlog.StandingOf(q, i.roomID, i.CreatedBy)
		return maker.RoomName, i.backedBy(maker, err)
	}
	return "", nil
}

// openInvitations lists those that match a condition on $2 and still work, newest first.
func openInvitations(q db.Querier, where string, arg any) ([]invitation, error) {
	all, err := db.All(q, (*invitation).fields, selectInvitations+`AND `+where+` ORDER BY i.created_at DESC, i.id`, time.Now().UnixMilli(), arg)
	open := all[:0]
	for _, i := range all {
		if _, err := i.inForce(q); err == nil {
			open = append(open, i)
		} else if !errors.Is(err, errSpent()) {
			return nil, err
		}
	}
	return open, err
}

func errSpent() error {
	return api.Errorf(api.CodeNotFound, "This invitation has been used, has expired or was withdrawn.").Because("invitation_spent")
}

// terms are what the maker of a link chooses.
type terms struct {
	Label            string `json:"label"`
	Uses             int64  `json:"uses"`
	ExpiresInSeconds int64  `json:"expiresInSeconds"`
}

func defaultTerms(uses int64) terms {
	return terms{Uses: uses, ExpiresInSeconds: int64(defaultLife.Seconds())}
}

func (t *terms) check() (err error) {
	switch longest := int64(maxLife.Seconds()); {
	case t.ExpiresInSeconds < 1 || t.ExpiresInSeconds > longest:
		err = api.Errorf(api.CodeInvalid, "The field expiresInSeconds must be from 1 to %d (%d days).", longest, maxLife/day)
	case t.Uses < 1 || t.Uses > maxUses:
		err = api.Errorf(api.CodeInvalid, "The field uses must be from 1 to %d.", maxUses).Because("uses_invalid").WithLimit(maxUses)
	case strings.TrimSpace(t.Label) == "":
		t.Label = ""
	default:
		t.Label, err = httpx.Name("A label", t.Label, maxLabel)
	}
	return err
}

func dropExpired(tx *db.Tx) {
	tx.Queue(`DELETE FROM invitations WHERE id IN (SELECT id FROM invitations WHERE expires_at <= $1`+tx.SkipLocked()+`)`, time.Now().UnixMilli())
}

// add completes and stores an invitation whose maker, room and rights are set.
func (s *Service) add(tx *db.Tx, i invitation, t terms) invitation {
	token, digest := secret.New()
	i.InvitationID, i.Label, i.Uses, i.ToRoom = db.NewID(), t.Label, t.Uses, i.roomID != ""
	i.CreatedAt.Millis = time.Now().UnixMilli()
	i.ExpiresAt.Millis = i.CreatedAt.Millis + t.ExpiresInSeconds*1000
	i.URL = s.env.Link("#invite=" + token) // A fragment reaches no proxy's log.
	dropExpired(tx)
	tx.Queue(`INSERT INTO invitations (id, digest, label, admin, uses, newcomers, room_id, owner_since, created_by, created_at, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
		i.InvitationID, digest, i.Label, i.Admin, i.Uses, i.Newcomers, i.roomID, i.ownerSince, i.CreatedBy, i.CreatedAt.Millis, i.ExpiresAt.Millis)
	return i
}

// SetupLink returns a new one-time link that makes the first administrator, or
// "" once there is one.
func (s *Service) SetupLink(ctx context.Context) (link string, err error) {
	// Asked first, so that a node whose disk is full can still start.
	if has, err := auth.HasAdmin(s.db.With(ctx)); has || err != nil {
		return "", err
	}
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		link = s.add(tx, invitation{Admin: true, Newcomers: true}, defaultTerms(1)).URL
		return nil
	})
	return link, err
}

func (s *Service) invite(w http.ResponseWriter, r *http.Request) error {
	body := struct {
		Admin bool `json:"admin"`
		terms
	}{terms: defaultTerms(1)}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	if err := body.check(); err != nil {
		return err
	}
	if body.Admin && body.Uses > 1 {
		return api.Errorf(api.CodeInvalid, "A link that makes an administrator has one use.").Because("admin_link_once")
	}
	made := invitation{CreatedBy: auth.From(r.Context()).ActorID, Admin: body.Admin, Newcomers: true}
	err := s.Accounts.Administer(r, func(tx *db.Tx) error {
		made = s.add(tx, made, body.terms)
		return nil
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, made)
}

// listInvitations shows administrators every link that can make an account.
func (s *Service) listInvitations(w http.ResponseWriter, r *http.Request) error {
	open, err := openInvitations(s.db.With(r.Context()), `i.created_by <> $2`, "")
	if err != nil {
		return err
	}
	open = slices.DeleteFunc(open, func(i invitation) bool { return !i.Newcomers })
	return httpx.JSON(w, http.StatusOK, map[string]any{"invitations": open})
}

func (s *Service) withdrawInvitation(w http.ResponseWriter, r *http.Request) error {
	err := s.Accounts.Administer(r, func(tx *db.Tx) error {
		return oneInvitation(tx.Exec(`DELETE FROM invitations WHERE id = $1 AND newcomers AND used < uses`, httpx.Param(r, "invitationId")))
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// oneInvitation takes the result of a statement that must have changed an invitation.
func oneInvitation(changed int64, err error) error {
	if err == nil && changed == 0 {
		return errSpent()
	}
	return err
}
