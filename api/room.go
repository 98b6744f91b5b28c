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
	// JoinedSeq is the last event from before the member was added.
	JoinedSeq int64 `json:"joinedSeq"`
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
	Bot         bool   `json:"bot,omitempty"`
	Disabled    bool   `json:"disabled,omitempty"`
}

// NewRoom asks for a room with a Name and Members, or for the Direct room with
// one person.
type NewRoom struct {
	Name    string   `json:"name,omitempty"`
	Members []string `json:"members,omitempty"`
	Direct  string   `json:"direct,omitempty"`
	// ClientRoomID makes a repeat by the same person give the same room.
	ClientRoomID string `json:"clientRoomId,omitempty"`
}

// RoomList is some of a person's rooms, the most recently active first.
type RoomList struct {
	Rooms []Room `json:"rooms"`
	// Next, passed as "before", continues the list. It is empty at the end.
	Next string `json:"next,omitempty"`
	// Unread is the sum over all of the person's rooms.
	Unread int `json:"unread"`
	// Gone has the rooms, of those asked for by ID, that the person is no longer in.
	Gone []GoneRoom `json:"gone,omitempty"`
}

// GoneRoom says why a person is no longer in a room.
type GoneRoom struct {
	RoomID string `json:"roomId"`
	// Reason is "left", "removed" or "deleted", and By is who did that.
	Reason string `json:"reason"`
	By     string `json:"by"`
}

// Page is a run of message, member and room events, oldest first, as they stood
// when Through was the room's last event.
type Page struct {
	Messages []Event `json:"messages"`
	// More says that older ones exist, and Newer that later ones do.
	More    bool   `json:"more"`
	Newer   bool   `json:"newer"`
	Epoch   string `json:"epoch"`
	Through int64  `json:"through"`
}
