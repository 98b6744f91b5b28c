package disclosure

import (
	"fmt"
	"strings"
)

// words is a language's fixed phrases.
type words struct {
	newMessage string
	onePhoto   string
	manyPhotos string
	// These make the sample message.
	room, text string
}

func wordsFor(locale string) words {
	switch language, _, _ := strings.Cut(locale, "-"); language {
	case "ja":
		return words{"新しいメッセージ", "写真", "写真%d枚", "テスト", "メッセージはこのように表示されます。"}
	case "ru":
		return words{"Новое сообщение", "Фото", "%d фото", "Проверка", "Так будет выглядеть сообщение."}
	default:
		return words{"New message", "Photo", "%d photos", "Test", "This is how a message will look."}
	}
}

func (w words) photos(count int) string {
	if count == 1 {
		return w.onePhoto
	}
	return fmt.Sprintf(w.manyPhotos, count)
}

// Sample returns a made-up message in a reader's language. It is in no room.
func Sample(locale string) Content {
	w := wordsFor(locale)
	return Content{Sender: "Hagaki", Room: w.room, Text: w.text}
}
