package api

// Imported marks a message that was first sent in another chat. It is the
// importer's word: the event's ActorID and Time are still the server's.
type Imported struct {
	// Source is the other chat's program, such as "whatsapp".
	Source    string             `json:"source"`
	Author    string             `json:"author"`
	Time      Time               `json:"time"`
	Reactions []ImportedReaction `json:"reactions,omitempty"`
}

// ImportedReaction is one emoji that a message had before it was imported.
// Authors may name fewer people than Count.
type ImportedReaction struct {
	Emoji   string   `json:"emoji"`
	Count   int      `json:"count"`
	Authors []string `json:"authors,omitempty"`
}

// Import is a run of another chat's messages, to be stored all or none.
type Import struct {
	Source   string          `json:"source"`
	Messages []ImportMessage `json:"messages"`
}

// ImportMessage is one message of an Import.
type ImportMessage struct {
	// Position rises from 1 through the whole chat. A message at or before the
	// room's last position is passed over, so a repeat adds nothing.
	Position    int64    `json:"position"`
	Author      string   `json:"author"`
	Time        Time     `json:"time"`
	Text        string   `json:"text,omitempty"`
	Attachments []string `json:"attachments,omitempty"`
	// ReplyTo is an earlier Position.
	ReplyTo int64 `json:"replyTo,omitempty"`
	// Deleted stores only that there was a message.
	Deleted   bool               `json:"deleted,omitempty"`
	Edited    bool               `json:"edited,omitempty"`
	Forwarded bool               `json:"forwarded,omitempty"`
	Sensitive bool               `json:"sensitive,omitempty"`
	Reactions []ImportedReaction `json:"reactions,omitempty"`
}

// ImportProgress says how far an import into a room has got.
type ImportProgress struct {
	// Through is the last Position stored, or 0.
	Through int64 `json:"through"`
}
