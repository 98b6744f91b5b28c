package archive_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/moving/archive"
)

func TestTelegramsMessages(t *testing.T) {
	const from = `"type":"message","from":"Ana","date":"2024-01-10T12:00:00"`
	chat, messages := mustRead(t, `{"messages":[
		{"id":1,"type":"service","action":"pin_message"},
		{"id":2,"type":"message","from":null,"from_id":77,"date":"2024-01-10T12:00:00","date_unixtime":"1704888000","edited":"1970-01-01T03:00:00",
		 "text":["see ",{"type":"text_link","text":"this","href":"https://example.org"},{"type":"bold","text":"!"}],
		 "reactions":[{"type":"emoji","count":3,"emoji":"👍","recent":[{"from":"Ben"},{"from":null}]},{"type":"paid","count":5}]},
		{"id":3,`+from+`,"reply_to_message_id":2,"edited":"2024-01-11T00:00:00","forwarded_from":null,"photo":"photos/a.jpg","text":"hi"},
		{"id":4,`+from+`,"reply_to_message_id":2,"reply_to_peer_id":"channel1","file":"(File unavailable)","media_type":"voice_message","text":""},
		{"id":5,`+from+`,"file":"stickers/a.tgs","sticker_emoji":"😱","text":""},
		{"id":6,`+from+`,"poll":{"question":"When?","answers":[{"text":"Now","voters":2}]},"text":""},
		{"id":7,`+from+`,"place_name":"Gate","location_information":{"latitude":1.5,"longitude":-2},"text":""}
	],"name":"Trip"}`, archive.Options{Zone: time.FixedZone("", 3600)})
	assert.Equal(t, []string{
		"77: see this (https://example.org)!", "Ana: hi{photos/a.jpg|a.jpg}{edited}{forwarded}{re 2}", "Ana: {|voice message omitted}", "Ana: 😱",
		"Ana: When?\n• Now (2)", "Ana: Gate\nhttps://www.openstreetmap.org/?mlat=1.5&mlon=-2",
	}, each(messages, brief))
	assert.Equal(t, []string{"2024-01-10 12:00:00", "2024-01-10 11:00:00"}, each(messages[:2], clock))
	assert.Equal(t, []api.ImportedReaction{{Emoji: "👍", Count: 3, Authors: []string{"Ben"}}}, messages[0].Reactions)
	assert.Equal(t, []any{"Trip", 1, 2, true}, []any{chat.Name, chat.Notices, chat.Missing, chat.Zoneless})
}

func TestOneChatOfAnAccount(t *testing.T) {
	chat := func(id, name, text string) string {
		return `{"name":"` + name + `","id":` + id + `,"messages":[{"type":"message","from":"A","date_unixtime":"1","text":"` + text + `"}]}`
	}
	account := `{"about":"","contacts":{"list":[{"name":"x"}]},"chats":{"list":[` + chat("1", "Café", "one") + "," + chat("2", "Twin", "two") +
		`]},"left_chats":{"list":[` + chat("3", "Twin", "three") + `]}}`
	for wanted, text := range map[string]string{"CAFE\u0301": "one", "3": "three"} {
		_, messages := mustRead(t, account, archive.Options{Chat: wanted})
		assert.Equal(t, []string{"A: " + text}, each(messages, brief))
	}
	for wanted, offered := range map[string]int{"": 3, "Twin": 2, "Other": 3} {
		_, err := read(t, account, archive.Options{Chat: wanted})
		question, asked := errors.AsType[*archive.Question](err)
		require.True(t, asked, err)
		assert.Len(t, question.Chats, offered)
		assert.ErrorContains(t, err, "--chat")
	}
	for _, broken := range []string{
		account[:len(account)/2], `{"messages":{}}`, `{"messages":[{"type":"message","date":"soon"}]}`, `{"about":` + strings.Repeat("[", 1000),
		`{"about":"` + strings.Repeat("x", 5<<20) + `"}`,
	} {
		_, err := read(t, broken, archive.Options{})
		assert.Equal(t, "import_damaged", reasonOf(err), "%.80s", broken)
	}
}
