package archive

import (
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// leftToRight is the mark that iOS puts before words of its own.
const leftToRight = "\u200E"

// entry is what follows one stamp.
type entry struct {
	time time.Time
	text string
	iOS  bool
	// flagged says that a mark stands before the stamp, as iOS has it for an attachment.
	flagged bool
}

// WhatsApp writes its own words in the phone's language. Their shape tells most
// of them in any language, and these lists tell the rest. Words that are not
// recognised stay in the text.
//
//nolint:misspell // They are not English.
var (
	// <attached: FILE> on iOS, and FILE (file attached) on Android and early iOS.
	namedAfter  = regexp.MustCompile(`(?m)(\p{Cf}*)<([^<>:：\n]{1,40})[:：] ?([^<>/\n]+)>[\p{Cf} ]*$`)
	namedBefore = regexp.MustCompile(`^([^/\n]+\.[\pL\d]{1,8})(?: • [^\n]*)?[ \p{Cf}]*[(（<]([^()<>\n]{1,40})[)）>][\p{Cf} ]*(?:\n|$)`)
	attached    = regexp.MustCompile(`(?i)attached|anhang|angehängt|joint|adjunt|anex|allegat|bijgevoegd|bijlage|добавлен|вложени|прикреплен|添付|附件|첨부`)
	ownName     = regexp.MustCompile(`^(?:[A-Z]{3}-\d{8}-WA\d+|\d{8}-)`)
	serial      = regexp.MustCompile(`^\d{8}-`)

	omitted = regexp.MustCompile(`(?i)omitted|weggelassen|ausgeschlossen|omis|absent|retiré|manquant|omitid|ocult|omess|weggelaten|` +
		`отсутству|без медиа|пропущено|опущен|pominię|dahil edilmedi|tidak disertakan|utelat|uteslut|udeladt|jätetty pois|なし|含まれていません|省略|已略去|忽略|생략|제외됨|استبعاد`)
	edited  = regexp.MustCompile(`(?i)[\p{Cf} ]*<[^<>:\n]{4,}(?:edited|editó|editad|bearbeitet|modifi|bewerkt|изменено|отредактировано|düzenlendi|diedit|edytowana|編集|编辑|編輯|수정)[^<>:\n]*>$`)
	deleted = regexp.MustCompile(`(?i)^(?:this message was deleted(?: by (?:an )?admin.{0,100})?|you deleted this message(?: as (?:an )?admin)?|diese nachricht wurde gelöscht|du hast diese nachricht gelöscht|` +
		`ce message a été supprimé|vous avez supprimé ce message|se eliminó este mensaje|este mensaje fue eliminado|eliminaste este mensaje|` +
		`(?:es[st]a )?mensagem (?:foi )?apagada|você apagou es[st]a mensagem|questo messaggio è stato eliminato|hai eliminato questo messaggio|` +
		`dit bericht is verwijderd|(?:je|u) hebt dit bericht verwijderd|(?:данное|это) сообщение (?:было )?удалено|вы удалили (?:данное|это) сообщение|` +
		`bu mesaj silindi|pesan ini (?:telah )?dihapus|このメッセージは削除されました|このメッセージを削除しました|此訊息已刪除|此消息已删除|삭제된 메시지입니다|تم حذف هذه الرسالة)[.。]?$`)

	// These are notices, though they stand under a name with no mark to say so.
	notice = regexp.MustCompile(`(?i)^(?:missed (?:group )?(?:voice|video) call|verpasster (?:sprach|video)anruf|appel (?:vocal|vidéo) manqué|` +
		`(?:video)?llamada (?:de voz )?perdida|chamada de (?:voz|vídeo) perdida|(?:video)?chiamata (?:vocale )?persa|gemiste (?:spraak|video)-?oproep|` +
		`пропущенный (?:аудио|видео)звонок|` +
		`messages (?:and calls are|to this (?:chat and calls|group) are now secured with) end-to-end encrypt.*|\PL*الرسائل والمكالمات مشف.*|\PL*ההודעות והשיחות מוצפנות.*)\.?$`)
	timer = regexp.MustCompile(` (?:updated the message timer|turned (?:on|off) disappearing messages)\. .*Tap to change\.$`)
	call  = regexp.MustCompile(`(?i)call|anruf|appel|llamada|chamada|ligação|chiamata|oproep|звонок|通話|通话|着信|통화`)

	afterName = regexp.MustCompile(`:(?:\pZ|$)`)
	chatName  = regexp.MustCompile(`^WhatsApp Chat (?:with|-) `)
)

func blank(r rune) bool { return unicode.IsSpace(r) || isMark(r) }

// message returns what a person wrote, or false for a notice.
func (e entry) message(chat *Chat) (Message, bool) {
	author, body, ok := cutAuthor(e.text)
	if !ok {
		return Message{}, false
	}
	m := Message{Author: author, Time: e.time}
	marked := e.iOS && strings.HasPrefix(body, leftToRight)
	body = strings.TrimRightFunc(body, blank)
	if strings.HasSuffix(body, ">") {
		if at := edited.FindStringIndex(body); at != nil {
			body, m.Edited = body[:at[0]], true
		}
	}
	if a, caption, found := e.attachment(chat, body); found {
		m.Attachments, m.Text = []Attachment{a}, strings.TrimFunc(caption, blank)
		return m, true
	}
	m.Text = strings.TrimLeftFunc(body, isMark)
	if len(m.Text) < 300 {
		if deleted.MatchString(m.Text) {
			return Message{Author: author, Time: e.time, Deleted: true}, true
		}
		if notice.MatchString(m.Text) || strings.HasSuffix(m.Text, "change.") && timer.MatchString(m.Text) {
			return m, false
		}
	}
	if marked {
		// A notice is one calm line. A poll has more, a place has a link, and what a
		// person pasted with a mark before it may show in any of these ways.
		m.Text = strings.ReplaceAll(m.Text, leftToRight, "")
		return m, m.Text == "" || strings.Contains(m.Text, "\n") || strings.Contains(m.Text, "://") ||
			strings.HasSuffix(m.Text, "?") || strings.HasSuffix(m.Text, "!")
	}
	return m, true
}

// cutAuthor splits "Name: text". A notice has no name, though it may quote a colon.
func cutAuthor(text string) (author, body string, ok bool) {
	first, _, _ := strings.Cut(text, "\n")
	colon := afterName.FindStringIndex(first)
	if colon == nil {
		return "", "", false
	}
	end := colon[0]
	author, quotes := first[:end], 0
	for _, r := range author {
		if strings.ContainsRune(`"“”„«»「」`, r) {
			quotes++
		}
	}
	inQuotation := quotes%2 == 1 && strings.ContainsAny(text[end:], `"“”«»」`)
	return author, text[colon[1]:], !inQuotation && utf8.RuneCountInString(author) <= maxAuthor
}

// attachment finds the file that a body names, or its words for one that was left out.
func (e entry) attachment(chat *Chat, body string) (a Attachment, caption string, found bool) {
	if strings.ContainsAny(body, ">)）") {
		named := func(file, words string, marked bool) bool {
			a.Path = strings.TrimFunc(strings.ReplaceAll(file, leftToRight, ""), blank)
			a.Name = serial.ReplaceAllString(a.Path, "")
			_, present := chat.Find(a)
			return marked || attached.MatchString(words) || ownName.MatchString(a.Path) || present && !e.iOS
		}
		if m := namedAfter.FindStringSubmatchIndex(body); m != nil && named(body[m[6]:m[7]], body[m[4]:m[5]], m[3] > m[2]) {
			before := body[:m[0]]
			// A document comes after its title and its number of pages.
			if title, _, paged := strings.Cut(before, " • "+leftToRight); paged || sameName(before, a.Name) {
				if before = title; strings.Contains(title, ".") && !strings.Contains(title, "\n") {
					a.Name, before = strings.TrimFunc(title, blank), ""
				}
			}
			return a, before + body[m[1]:], true
		}
		if m := namedBefore.FindStringSubmatch(body); m != nil && named(m[1], m[2], false) {
			// Android repeats a document's name as its caption.
			if caption = body[len(m[0]):]; sameName(caption, a.Name) {
				caption = ""
			}
			return a, caption, true
		}
	}
	if e.iOS {
		// The words come last, after a mark.
		at := strings.LastIndex(body, leftToRight)
		words := body[max(at, 0):]
		if len(words) < 80 && !strings.ContainsAny(words, ":\n") && (at >= 0 && (omitted.MatchString(words) || e.flagged && at == 0 && !call.MatchString(words)) ||
			strings.Count(words, " ") == 1 && strings.HasSuffix(words, " omitted")) {
			return Attachment{Name: strings.Trim(OneLine(words), "<>")}, strings.ReplaceAll(body[:max(at, 0)], leftToRight, ""), true
		}
	}
	first, rest, _ := strings.Cut(body, "\n")
	if first = strings.TrimFunc(first, blank); strings.HasPrefix(first, "<") && strings.HasSuffix(first, ">") && len(first) < 80 && omitted.MatchString(first) {
		return Attachment{Name: strings.Trim(OneLine(first), "<>")}, rest, true
	}
	return Attachment{}, "", false
}
