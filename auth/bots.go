package auth

import (
	"net/http"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// A bot is an account with no password and one permanent device. Its token is
// that device's session, so its message keys outlive a new token.

func (s *Service) addBot(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Username    string `json:"username"`
		DisplayName string `json:"displayName"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	bot, err := newAccount(body.Username, body.DisplayName)
	if err != nil {
		return err
	}
	bot.Bot = true
	var session api.Session
	err = s.Administer(r, func(tx *db.Tx) (err error) {
		if err := s.insertAccount(tx, bot); err != nil {
			return err
		}
		session, err = s.startSession(tx, bot.ActorID, s.addDevice(tx, bot.ActorID, "Bot token"))
		return err
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, session)
}

func (s *Service) replaceBotToken(w http.ResponseWriter, r *http.Request) error {
	var session api.Session
	err := s.administerBot(r, func(tx *db.Tx, bot Account) (err error) {
		if bot.Disabled {
			return api.Errorf(api.CodeConflict, "This bot is disabled. Enable it first.").Because("bot_disabled")
		}
		var deviceID string
		if err := tx.QueryRow(`SELECT id FROM devices WHERE actor_id = $1`, bot.ActorID).Scan(&deviceID); err != nil {
			return err
		}
		session, err = s.startSession(tx, bot.ActorID, deviceID)
		return err
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, session)
}

func (s *Service) revokeBotToken(w http.ResponseWriter, r *http.Request) error {
	err := s.administerBot(r, func(tx *db.Tx, bot Account) error { return s.endAccountSessions(tx, bot.ActorID, "") })
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// administerBot is Administer for the bot that the path names.
func (s *Service) administerBot(r *http.Request, work func(*db.Tx, Account) error) error {
	return s.Administer(r, func(tx *db.Tx) error {
		bot, err := lockAccount(tx, httpx.Param(r, "actorId"))
		if err != nil {
			return err
		}
		if !bot.Bot {
			return api.Errorf(api.CodeNotFound, "There is no bot named %q.", bot.ActorID).Because("no_account")
		}
		return work(tx, bot)
	})
}
