package api

// Hook names the incoming hook that posted a message.
type Hook struct {
	HookID string `json:"hookId"`
	Name   string `json:"name"`
}

// NewHook answers the making of a hook. The URL is its secret, and is never shown again.
type NewHook struct {
	HookID string `json:"hookId"`
	URL    string `json:"url"`
}

// HookInfo is a hook as its room's members see it.
type HookInfo struct {
	Hook
	CreatedBy string `json:"createdBy"`
	CreatedAt Time   `json:"createdAt"`
}

// RoomHooks is what posts into a room, and what passes its events on.
type RoomHooks struct {
	Hooks []HookInfo `json:"hooks"`
	// Webhooks has the actorIds of the room's bots that have a webhook.
	Webhooks []string `json:"webhooks"`
}
