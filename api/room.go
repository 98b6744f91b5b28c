package api

// Room is a room as one member sees it.
type Room struct {
	RoomID string `json:"roomId"`
	// Name is the peer's display name in a direct room.
	Name    string `json:"name"`
	Epoch   string `json:"epoch"`
	LastSeq int64  `json:"lastSeq"`
	// Unread counts other people's messages past ReadSeq.
	Unread  int   `json:"unread"`
	ReadSeq int64 `json:"readSeq"`
	// Role is "owner" or "member".
	Role             string `json:"role"`
	MaxLevel         Level  `json:"maxLevel"`
	RetentionSeconds int64  `json:"retentionSeconds"`
	Direct           bool   `json:"direct"`
	Peer             string `json:"peer,omitempty"`
	// Last is the newest message.
	Last *Event `json:"last,omitempty"`
	// Members is left out of the room list.
	Members []Member `json:"members,omitempty"`
}

// Member is one person in a room.
type Member struct {
	ActorID     string `json:"actorId"`
	DisplayName string `json:"displayName"`
	Role        string `json:"role"`
}

// Page is a run of message and member events, oldest first, as they stood
// when Through was the room's last event.
type Page struct {
	Messages []Event `json:"messages"`
	// More says that older ones exist, and Newer that later ones do.
	More    bool   `json:"more"`
	Newer   bool   `json:"newer"`
	Epoch   string `json:"epoch"`
	Through int64  `json:"through"`
}
