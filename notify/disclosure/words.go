package disclosure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hagaki/hagaki/api"
)

// words is a language's fixed phrases.
type words struct {
	newMessage, cover string
	// hook goes before a hook's name.
	hook string
	// one and many describe attachments by their kind; mixed, those of several kinds.
	one, many map[string]string
	mixed     string
	// These make the sample message.
	room, text string
}

func byKind(image, video, audio, file string) map[string]string {
	return map[string]string{api.KindImage: image, api.KindVideo: video, api.KindAudio: audio, api.KindFile: file}
}

var languages = map[string]words{
	"en": {
		newMessage: "New message", cover: "A cover notification, for privacy. It is not a message.", hook: "Hook: ",
		one:   byKind("Photo", "Video", "Voice message", "File"),
		many:  byKind("%d photos", "%d videos", "%d voice messages", "%d files"),
		mixed: "%d attachments", room: "Test", text: "This is how a message will look.",
	},
	"ja": {
		newMessage: "新しいメッセージ", cover: "プライバシー保護のためのダミー通知です。メッセージではありません。", hook: "フック: ",
		one:   byKind("写真", "動画", "ボイスメッセージ", "ファイル"),
		many:  byKind("写真%d枚", "動画%d本", "ボイスメッセージ%d件", "ファイル%d件"),
		mixed: "添付%d件", room: "テスト", text: "メッセージはこのように表示されます。",
	},
	"ru": {
		newMessage: "Новое сообщение", cover: "Маскирующее уведомление для приватности. Это не сообщение.", hook: "Вебхук: ",
		one:   byKind("Фото", "Видео", "Голосовое сообщение", "Файл"),
		many:  byKind("%d фото", "%d видео", "Голосовые сообщения: %d", "Файлы: %d"),
		mixed: "Вложения: %d", room: "Проверка", text: "Так будет выглядеть сообщение.",
	},
}

func wordsFor(locale string) words {
	language, _, _ := strings.Cut(locale, "-")
	if w, ok := languages[language]; ok {
		return w
	}
	return languages["en"]
}

func (w words) describe(attachments []Attachment) string {
	kind := attachments[0].Kind
	switch {
	case len(attachments) == 1:
		return w.one[kind]
	case slices.ContainsFunc(attachments, func(a Attachment) bool { return a.Kind != kind }):
		return fmt.Sprintf(w.mixed, len(attachments))
	}
	return fmt.Sprintf(w.many[kind], len(attachments))
}

// Sample returns a made-up message in a reader's language. It is in no room.
func Sample(locale string) Content {
	w := wordsFor(locale)
	return Content{Sender: "Hagaki", Room: w.room, Text: w.text}
}
