package demo

import (
	"context"
	"image"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/tool/demo/sketch"
)

// play acts out the sample conversation. After a step fails, the rest do nothing.
type play struct {
	ctx context.Context
	d   *demo
	err error
}

func (p *play) do(step func() error) {
	if p.err == nil {
		p.err = step()
	}
}

func (p *play) cast(username, displayName, device string, admin bool) *account {
	a := &account{username: username, device: device}
	p.do(func() (err error) {
		a.Client, err = client.New(client.Config{Server: p.d.node.URL(), Transport: p.d.self.Transport})
		return err
	})
	p.do(func() error { return p.d.node.Auth().AddUser(p.ctx, username, displayName, password, admin) })
	p.do(func() error { return a.signIn(p.ctx) })
	return a
}

func (p *play) room(owner *account, asked api.NewRoom) string {
	var room api.Room
	p.do(func() (err error) {
		room, err = owner.MakeRoom(p.ctx, asked)
		return err
	})
	return room.RoomID
}

func (p *play) say(who *account, roomID, text string, pictures ...image.Image) (messageID string) {
	p.do(func() (err error) {
		messageID, err = who.say(p.ctx, roomID, text, pictures...)
		return err
	})
	return messageID
}

// ring has the visitor write while the phone is at level, and waits for the
// notification: a push obeys the level as it is when it leaves.
func (p *play) ring(level api.Level, text string, pictures ...image.Image) {
	p.do(func() error { return p.d.setPhone(p.ctx, phoneSettings{Level: level}) })
	before, _ := p.d.board.watch()
	p.say(p.d.visitor, p.d.firstRoom, text, pictures...)
	p.do(func() error {
		return p.d.board.await(p.ctx, func(now state) bool { return now.Notifications > before.Notifications })
	})
}

func (p *play) react(who *account, roomID, messageID, emoji string) {
	p.do(func() error { return who.read(p.ctx, roomID) })
	p.do(func() error {
		_, err := who.React(p.ctx, roomID, messageID, emoji, true)
		return err
	})
}

func (d *demo) seed(ctx context.Context) error {
	stationMap, err := sketch.StationMap()
	if err != nil {
		return err
	}
	p := &play{ctx: ctx, d: d}
	fox := p.cast("fox", "Fox (sample)", "Demo browser", true)
	owl := p.cast(phoneOwner, "Owl (sample)", "Demo phone", false)
	heron := p.cast("heron", "Heron (sample)", "Demo laptop", false)

	languages := p.room(fox, api.NewRoom{Name: "Phrase book", Members: []string{"owl", "heron"}})
	p.say(fox, languages, "How do I say “I'm at the ticket gates”?")
	p.say(heron, languages, "改札の前にいます")
	p.say(owl, languages, "Я у турникетов")

	direct := p.room(heron, api.NewRoom{Direct: "fox"})
	p.say(heron, direct, "We are all sample accounts. Try a photo of your own: its location is removed, and the demo erases everything when it stops.")

	trip := p.room(fox, api.NewRoom{Name: "Lake trip", Members: []string{"owl", "heron"}})
	p.say(heron, trip, "Clear skies all weekend. Shall we go back to the lake?")
	p.say(fox, trip, "Yes! First train on Saturday?")
	album := p.say(heron, trip, "Last year, from morning to sunset", sketch.Lake(sketch.Morning), sketch.Lake(sketch.Sunset))
	p.react(fox, trip, album, "❤️")
	p.react(owl, trip, album, "❤️")
	p.say(owl, trip, "On my way. Where do we meet, @fox?")

	// Owl has read everything so far, so none of it rings.
	d.visitor, d.friend, d.firstRoom = fox, owl, trip
	d.board.update(func(s *state) { s.FirstRoom = trip })
	p.do(func() error { return d.startPhone(ctx) })
	p.ring(api.LevelContentFree, "Just arrived!")
	p.ring(api.LevelPreview, "By the ticket gates", stationMap)
	p.do(func() error { return d.board.restart(ctx, stageIdle) })
	return p.err
}
