package door

import (
	"net/http"
	"strings"

	qrcode "github.com/skip2/go-qrcode"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/httpx"
)

const (
	maxLinkBytes = 1000
	// modulePixels is the side of one of a code's squares.
	modulePixels = 8
)

// drawLink answers with a link's QR code, as a PNG in base64. It takes the link
// in a body, since the link is a secret and a query would reach a proxy's log.
func (s *Service) drawLink(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		URL string `json:"url"`
	}
	if err := httpx.Decode(w, r, &body); err != nil {
		return err
	}
	if !strings.HasPrefix(body.URL, s.env.Link("")) || len(body.URL) > maxLinkBytes {
		return api.Errorf(api.CodeInvalid, "The url must be a link to this server, of at most %d bytes.", maxLinkBytes)
	}
	png, err := qrcode.Encode(body.URL, qrcode.Medium, -modulePixels) // A negative size is that of a module.
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"png": png})
}
