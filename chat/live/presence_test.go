package live

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/internal/db"
)

func TestASilentNodesPeopleAreForgotten(t *testing.T) {
	p := newPresence(&db.DB{})
	p.hear(string(encode(bulletin{Node: "dead", Number: 1, Afresh: true, Moves: []move{{"room", "ben", true}}})))
	p.dropSilent(time.Now())
	assert.True(t, p.has("room", "ben"))
	p.dropSilent(time.Now().Add(peerSilence + time.Second))
	assert.Empty(t, p.rooms)
}
