package export

// words are a page's own, by what they are for or by an event's change.
type words map[string]string

var languages = map[string]words{
	"en": {
		"months": "All months", "earlier": "Earlier", "later": "Later", "times": "Time zone:", "empty": "No messages.",
		"deleted": "Message deleted", "edited": "edited", "forwarded": "forwarded", "imported": "imported", "hook": "hook", "gone": "Attachment deleted",
		"added": "{who} added {whom}", "removed": "{who} removed {whom}", "left": "{whom} left", "promoted": "{whom} became an owner",
		"demoted": "{whom} is no longer an owner", "renamed": "{who} renamed the room to “{name}”", "retention": "{who} changed how long history is kept",
	},
	"ja": {
		"months": "すべての月", "earlier": "前へ", "later": "次へ", "times": "タイムゾーン：", "empty": "メッセージはありません。",
		"deleted": "削除されたメッセージ", "edited": "編集済み", "forwarded": "転送", "imported": "インポート", "hook": "フック", "gone": "削除された添付ファイル",
		"added": "{who}さんが{whom}さんを追加しました", "removed": "{who}さんが{whom}さんを削除しました", "left": "{whom}さんが退出しました",
		"promoted": "{whom}さんがオーナーになりました", "demoted": "{whom}さんはオーナーではなくなりました",
		"renamed": "{who}さんがルーム名を「{name}」に変更しました", "retention": "{who}さんが履歴の保存期間を変更しました",
	},
	"ru": {
		"months": "Все месяцы", "earlier": "Раньше", "later": "Позже", "times": "Часовой пояс:", "empty": "Сообщений нет.",
		"deleted": "Сообщение удалено", "edited": "изменено", "forwarded": "переслано", "imported": "импортировано", "hook": "хук", "gone": "Вложение удалено",
		"added": "{who} добавляет участника: {whom}", "removed": "{who} исключает участника: {whom}", "left": "{whom} покидает комнату",
		"promoted": "{whom} теперь владелец", "demoted": "{whom} больше не владелец",
		"renamed": "{who} переименовывает комнату в «{name}»", "retention": "{who} меняет срок хранения истории",
	},
}
