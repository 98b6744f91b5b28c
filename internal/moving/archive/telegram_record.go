package archive

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
)

// scalar is a string, a number or null: Telegram has changed which, for many fields.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(s))
	case 'n', '{', '[':
	default:
		*s = scalar(data)
	}
	return nil
}

// richText is a string, or an array of strings and formatted pieces.
type richText string

func (t *richText) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return (*scalar)(t).UnmarshalJSON(data)
	}
	var pieces []json.RawMessage
	if err := json.Unmarshal(data, &pieces); err != nil {
		return err
	}
	var text strings.Builder
	for _, raw := range pieces {
		var piece struct{ Text, Href scalar }
		var into any = &piece.Text
		if raw[0] == '{' {
			into = &piece
		}
		if err := json.Unmarshal(raw, into); err != nil {
			return err
		}
		text.WriteString(string(piece.Text))
		if piece.Href != "" && piece.Href != piece.Text {
			text.WriteString(" (" + string(piece.Href) + ")")
		}
	}
	*t = richText(text.String())
	return nil
}

// telegramRecord is one entry of a chat's messages.
type telegramRecord struct {
	ID, Type, Date, Edited, From, Photo, File scalar
	Text                                      richText

	Entities      richText        `json:"text_entities"`
	Unix          scalar          `json:"date_unixtime"`
	FromID        scalar          `json:"from_id"`
	ReplyTo       scalar          `json:"reply_to_message_id"`
	ReplyToPeer   scalar          `json:"reply_to_peer_id"`
	ForwardedFrom json.RawMessage `json:"forwarded_from"`
	FileName      scalar          `json:"file_name"`
	MediaType     scalar          `json:"media_type"`
	StickerEmoji  scalar          `json:"sticker_emoji"`

	Reactions []struct {
		Emoji, Count scalar
		Recent       []struct{ From scalar }
	}

	// What has no like in Hagaki becomes text.
	Poll *struct {
		Question richText
		Answers  []struct {
			Text   richText
			Voters scalar
		}
	}
	PlaceName scalar `json:"place_name"`
	Address   scalar
	Location  *struct{ Latitude, Longitude scalar } `json:"location_information"`
	Contact   *struct {
		First scalar `json:"first_name"`
		Last  scalar `json:"last_name"`
		Phone scalar `json:"phone_number"`
	} `json:"contact_information"`
}

func (r telegramRecord) message(zone *time.Location) (m Message, zoneless bool, err error) {
	m = Message{
		ID: string(r.ID), Author: string(cmp.Or(r.From, r.FromID)), Text: r.text(),
		Edited: r.Edited != "" && !strings.HasPrefix(string(r.Edited), "1970"), Forwarded: r.ForwardedFrom != nil,
	}
	if r.ReplyToPeer == "" { // Otherwise the ID is one of another chat.
		m.ReplyTo = string(r.ReplyTo)
	}
	if m.Time, zoneless, err = r.time(zone); err != nil {
		return m, false, err
	}
	if r.Photo != "" {
		m.Attachments = append(m.Attachments, r.attachment(r.Photo, "photo"))
	}
	// An animated sticker (.tgs) is a drawing that only Telegram plays. Its emoji stands for it.
	if a := r.attachment(r.File, "file"); r.StickerEmoji != "" && path.Ext(a.Name) == ".tgs" {
		m.Text = cmp.Or(m.Text, string(r.StickerEmoji))
	} else if r.File != "" {
		m.Attachments = append(m.Attachments, a)
	}
	for _, given := range r.Reactions {
		reaction := api.ImportedReaction{Emoji: string(given.Emoji)}
		for _, by := range given.Recent {
			if name := OneLine(string(by.From)); name != "" {
				reaction.Authors = append(reaction.Authors, name)
			}
		}
		count, _ := strconv.Atoi(string(given.Count)) // Without one, the names are counted.
		// A paid or custom reaction has no emoji.
		if reaction.Count = max(count, len(reaction.Authors), 1); reaction.Emoji != "" {
			m.Reactions = append(m.Reactions, reaction)
		}
	}
	return m, zoneless, nil
}

func (r telegramRecord) time(zone *time.Location) (t time.Time, zoneless bool, err error) {
	if seconds, err := strconv.ParseInt(string(r.Unix), 10, 34); err == nil && seconds > 0 {
		return time.Unix(seconds, 0).UTC(), false, nil
	}
	date := strings.Replace(string(r.Date), " ", "T", 1)
	if t, err = time.Parse(time.RFC3339, date); err == nil {
		return t, false, nil
	}
	if t, err = time.ParseInLocation("2006-01-02T15:04:05", date, zone); err != nil {
		return t, false, fmt.Errorf("its date, %.40q, is not like 2024-01-31T12:00:00", r.Date)
	}
	return t, true, nil
}

// attachment takes a path, or a remark in brackets on why there is none.
func (r telegramRecord) attachment(given scalar, kind scalar) Attachment {
	if strings.HasPrefix(string(given), "(") {
		name := cmp.Or(string(r.FileName), strings.ReplaceAll(string(cmp.Or(r.MediaType, kind)), "_", " "))
		if r.StickerEmoji != "" {
			name = "sticker " + string(r.StickerEmoji)
		}
		return Attachment{Name: name + " omitted"}
	}
	file := strings.ReplaceAll(string(given), `\`, "/")
	return Attachment{Path: file, Name: cmp.Or(string(r.FileName), path.Base(file))}
}

func (r telegramRecord) text() string {
	var lines []string
	add := func(parts ...scalar) {
		var words []string
		for _, part := range parts {
			if part != "" {
				words = append(words, string(part))
			}
		}
		if len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	add(scalar(cmp.Or(r.Text, r.Entities)))
	if r.Poll != nil {
		add(scalar(r.Poll.Question))
		for _, answer := range r.Poll.Answers {
			add("•", scalar(answer.Text), "("+cmp.Or(answer.Voters, "0")+")")
		}
	}
	add(r.PlaceName)
	add(r.Address)
	if r.Location != nil {
		add("https://www.openstreetmap.org/?mlat=" + r.Location.Latitude + "&mlon=" + r.Location.Longitude)
	}
	if r.Contact != nil {
		add(r.Contact.First, r.Contact.Last, r.Contact.Phone)
	}
	return strings.Join(lines, "\n")
}
