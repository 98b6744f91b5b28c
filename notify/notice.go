package notify

import (
	"net/http"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/notify/disclosure"
)

// notice answers with what a visible page may show of a message. The device's
// level guards what the operating system is given, and this never reaches it;
// every other limit, and every other reason not to ring, still holds.
func (s *Service) notice(w http.ResponseWriter, r *http.Request) error {
	messageID, err := httpx.Query(r, "messageId")
	if err != nil {
		return err
	}
	if messageID == "" {
		return api.Errorf(api.CodeInvalid, "The parameter \"messageId\" is required.")
	}
	d, err := s.callingDevice(r.Context())
	if err != nil {
		return err
	}
	q := question{messageID, d.actorID}
	f, err := s.gather(r.Context(), q)
	if err != nil {
		return err
	}
	if !f.visible(q) {
		return errNoMessage()
	}
	limits, circumstances := f.weigh(messageID, &d)
	limits.Device, circumstances.NoTarget = api.LevelPreview, false
	level := disclosure.Decide(limits).Level
	var shown *disclosure.Notification
	if circumstances.Skip(level) == "" {
		n, _ := disclosure.Render(level, f.content(messageID), s.reader(&d))
		shown = &n
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"level": level, "notification": shown})
}
