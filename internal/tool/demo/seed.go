package demo

import (
	"context"
	"image"
	"net/http"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/demo/sketch"
)

// play acts out the sample conversation. After a step fails, the rest do nothing.
type play struct {
	ctx  context.Context
	d    *demo
	self *http.Client
	err  error
}

func (p *play) do(step func() error) {
	if p.err == nil {
		p.err = step()
	}
}

func (p *play) cast(username, displayName, device string, admin bool) *account {
	a := &account{client: p.self, base: p.d.node.URL(), username: username, device: device}
	p.do(func() error { return p.d.node.Auth().AddUser(p.ctx, username, displayName, password, admin) })
	p.do(func() error { return a.signIn(p.ctx) })
	return a
}

func (p *play) room(owner *account, form map[string]any) string {
	var room api.Room
	p.do(func() error { return owner.call(p.ctx, http.MethodPost, "/rooms", form, &room) })
	return room.RoomID
}

func (p *play) say(who *account, roomID string, command api.Command, pictures ...image.Image) (messageID string) {
	p.do(func() (err error) {
		messageID, err = who.say(p.ctx, roomID, command, pictures...)
		return err
	})
	return messageID
}

// ring has the visitor write while the phone is at level, and waits for the
// notification: a push obeys the level as it is when it leaves.
func (p *play) ring(level api.Level, text string, pictures ...image.Image) {
	p.do(func() error { return p.d.setPhone(p.ctx, phoneSettings{Level: level}) })
	before, _ := p.d.board.watch()
	p.say(p.d.visitor, p.d.firstRoom, send(text), pictures...)
	p.do(func() error {
		return p.d.board.await(p.ctx, func(now state) bool { return now.Notifications > before.Notifications })
	})
}

func send(text string) api.Command { return api.Command{Type: "send", Text: text} }

func react(target, emoji string) api.Command {
	return api.Command{Type: "react", Target: target, Emoji: emoji}
}

func (d *demo) seed(ctx context.Context, self *http.Client) error {
	stationMap, err := sketch.StationMap()
	if err != nil {
		return err
	}
	p := &play{ctx: ctx, d: d, self: self}
	fox := p.cast("fox", "Fox (sample)", "Demo browser", true)
	owl := p.cast(phoneOwner, "Owl (sample)", "Demo phone", false)
	heron := p.cast("heron", "Heron (sample)", "Demo laptop", false)

	languages := p.room(fox, map[string]any{"name": "Phrase book", "members": []string{"owl", "heron"}})
	p.say(fox, languages, send("How do I say “I'm at the ticket gates”?"))
	p.say(heron, languages, send("改札の前にいます"))
	p.say(owl, languages, send("Я у турникетов"))

	direct := p.room(heron, map[string]any{"direct": "fox"})
	p.say(heron, direct, send("We are all sample accounts. Try a photo of your own: its location is removed, and the demo erases everything when it stops."))

	trip := p.room(fox, map[string]any{"name": "Lake trip", "members": []string{"owl", "heron"}})
	p.say(heron, trip, send("Clear skies all weekend. Shall we go back to the lake?"))
	p.say(fox, trip, send("Yes! First train on Saturday?"))
	album := p.say(heron, trip, send("Last year, from morning to sunset"), sketch.Lake(sketch.Morning), sketch.Lake(sketch.Sunset))
	p.say(fox, trip, react(album, "❤️"))
	p.say(owl, trip, react(album, "❤️"))
	p.say(owl, trip, send("On my way. Where do we meet, @fox?"))

	// Owl has read everything so far, so none of it rings.
	d.visitor, d.friend, d.firstRoom = fox, owl, trip
	d.board.update(func(s *state) { s.FirstRoom = trip })
	p.do(func() error { return d.startPhone(ctx) })
	p.ring(api.LevelContentFree, "Just arrived!")
	p.ring(api.LevelPreview, "By the ticket gates", stationMap)
	p.do(func() error { return d.board.restart(ctx, stageIdle) })
	return p.err
}
