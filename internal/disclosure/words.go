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
}

func wordsFor(locale string) words {
	switch language, _, _ := strings.Cut(locale, "-"); language {
	case "ja":
		return words{"新しいメッセージ", "写真", "写真%d枚"}
	case "ru":
		return words{"Новое сообщение", "Фото", "%d фото"}
	default:
		return words{"New message", "Photo", "%d photos"}
	}
}

func (w words) photos(count int) string {
	if count == 1 {
		return w.onePhoto
	}
	return fmt.Sprintf(w.manyPhotos, count)
}
