package virtual

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/lab/attack"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/notify/disclosure"
	"github.com/hagaki/hagaki/notify/webpush"
)

// With fewer messages of a class than fewestEach, a control could get away by luck.
const fewestEach, mostEach = 50, 150

// ringing are the levels at which something is sent. Every message is sent at each.
var ringing = scenario.Levels[1:]

// secret is something that the size attacker tries to tell.
type secret struct {
	name string
	// of returns a message's class. Without it, each message is sent in every class.
	of func(scenario.Message) string
	// guises, if any, are the classes: what is sent in the message's place. Otherwise the levels are.
	guises []disclosure.Content
}

func attached(kind, name string) disclosure.Content {
	return disclosure.Content{Attachments: []disclosure.Attachment{{Ref: id(kind, 1), Kind: kind, Name: name}}}
}

var secrets = []secret{
	{name: "text or photo", of: func(m scenario.Message) string { return fmt.Sprint(m.Photo) }},
	{name: "language", of: func(m scenario.Message) string { return m.Language }},
	{name: "level"},
	{name: "text, photo, video, voice or file", guises: []disclosure.Content{
		{Text: "See you there."}, attached(api.KindImage, ""), attached(api.KindVideo, ""), attached(api.KindAudio, ""), attached(api.KindFile, "Minutes of the annual meeting, 2026.pdf"),
	}},
	{name: "a file's name", guises: []disclosure.Content{
		attached(api.KindFile, "a.pdf"), attached(api.KindFile, "Заявление о расторжении брака, второй черновик.docx"),
	}},
}

// carrier is a way to send a notification. One with a flaw is a control.
type carrier struct {
	name string
	via  scenario.Transport
	flaw func(w wire, r *request, level api.Level, n disclosure.Notification) error
	// only is the one secret that the flaw gives away, if it is not all of them.
	only string
}

var carriers = []carrier{
	{name: "webpush", via: scenario.WebPush},
	{name: "ntfy", via: scenario.Ntfy},
	{name: "unpadded webpush", via: scenario.WebPush, flaw: func(w wire, r *request, _ api.Level, n disclosure.Notification) (err error) {
		r.body, err = webpush.Encrypt(w.receiver.Keys, n.Payload(), len(n.Payload())+webpush.Overhead)
		return err
	}},
	{name: "telltale Urgency header", via: scenario.WebPush, only: "level", flaw: func(_ wire, r *request, level api.Level, _ disclosure.Notification) error {
		r.header.Set("Urgency", []string{"very-low", "low", "normal", "high"}[level.Rank()])
		return nil
	}},
}

// sizing is one run of the size experiment.
type sizing struct {
	*scenario.Scenario
	seed   int64
	wire   wire
	result *finding.Result
	// halves are the messages to learn from, and those to be scored on. They share no conversation.
	halves [2][]scenario.Message
}

// Size measures how well a request's length and headers tell what is in it.
func Size(ctx context.Context, s *scenario.Scenario, seed int64, step func(steps int)) (*finding.Result, error) {
	r := &finding.Result{Name: "size", Question: "Do a push's length and headers give away its kind, language or level?"}
	line, err := newWire()
	if err != nil {
		return nil, err
	}
	builtIn, err := scenario.Load("")
	if err != nil {
		return nil, err
	}
	own, standIn := sizing{s, seed, line, r, halves(s, seed)}, sizing{builtIn, seed, line, r, halves(builtIn, seed)}
	var borrowed []string
	for _, target := range secrets {
		z := own
		learn, test := z.choose(target)
		if len(test) == 0 {
			z, borrowed = standIn, append(borrowed, "“"+target.name+"”")
			learn, test = z.choose(target)
		}
		for _, c := range carriers {
			if c.only == "" || c.only == target.name {
				if err := z.measure(ctx, c, target, learn, test); err != nil {
					return nil, err
				}
			}
		}
		step(len(secrets))
	}
	describeSize(r, borrowed)
	return r, nil
}

// halves deals a trace's conversations out in turn, or generates separate worlds.
func halves(s *scenario.Scenario, seed int64) (both [2][]scenario.Message) {
	// A room that never falls silent would be one conversation, with nothing to hold out.
	const longest = 20
	var traced []scenario.Message
	if s.Trace != nil {
		traced = s.Trace.Messages
	}
	length, number := map[int]int{}, map[[2]int]int{}
	for _, m := range traced {
		stretch := [2]int{m.Conversation, length[m.Conversation] / longest}
		if _, known := number[stretch]; !known {
			number[stretch] = len(number)
		}
		length[m.Conversation]++
		m.Conversation = number[stretch]
		both[m.Conversation%2] = append(both[m.Conversation%2], m)
	}
	for world := 0; s.Trace == nil && world < s.Worlds && len(both[1]) < 20*mostEach; world++ {
		for half := range both {
			for _, m := range s.Generate(stream(seed, "size", world, half)).Messages {
				m.Conversation = m.Conversation*s.Worlds + world
				both[half] = append(both[half], m)
			}
		}
	}
	return both
}

// choose draws as many messages of each class from each half, so that chance
// is exactly one over the number of classes. It returns none if there are too few.
func (z sizing) choose(target secret) (learn, test [][]scenario.Message) {
	byClass := map[string]*[2][]scenario.Message{}
	var classes []string
	for half, messages := range z.halves {
		for _, i := range stream(z.seed, "draw", target.name, half).Perm(len(messages)) {
			class := ""
			if target.of != nil {
				class = target.of(messages[i])
			}
			if byClass[class] == nil {
				byClass[class], classes = &[2][]scenario.Message{}, append(classes, class)
			}
			byClass[class][half] = append(byClass[class][half], messages[i])
		}
	}
	enough := func(class string) int { return min(len(byClass[class][0]), len(byClass[class][1])) }
	classes = slices.DeleteFunc(classes, func(class string) bool { return enough(class) < fewestEach })
	if target.of != nil && len(classes) < 2 {
		return nil, nil
	}
	each := mostEach
	if target.guises != nil { // Each is sent many times.
		each = fewestEach
	}
	for _, class := range classes {
		each = min(each, enough(class))
	}
	for _, class := range classes {
		learn, test = append(learn, byClass[class][0][:each]), append(test, byClass[class][1][:each])
	}
	return learn, test
}

// send sends every message at every level. An arm's name puts the pushes in the views.
func (z sizing) send(ctx context.Context, c carrier, target secret, byClass [][]scenario.Message, arm string) (samples []attack.Sample, err error) {
	for class, messages := range byClass {
		for i, m := range messages {
			for way := range len(ringing) * max(1, len(target.guises)) {
				rung, guise := way%len(ringing), way/len(ringing)
				said, truth := content(z.Scenario, m), class
				if target.guises != nil {
					said.Text, said.Attachments, truth = target.guises[guise].Text, target.guises[guise].Attachments, guise
				} else if target.of == nil {
					truth = rung
				}
				shown, _ := disclosure.Render(ringing[rung], said, disclosure.Reader{BaseURL: baseURL, Locale: m.Language})
				r, err := z.wire.send(ctx, c.via, shown, epoch)
				if err == nil && c.flaw != nil {
					err = c.flaw(z.wire, &r, ringing[rung], shown)
				}
				if err == nil && arm != "" {
					err = z.record(arm, m, said, ringing[rung], r)
				}
				if err != nil {
					return nil, err
				}
				s := attack.NewSample(r.header, r.body)
				s.Class, s.Message, s.Conversation = truth, i, m.Conversation
				samples = append(samples, s)
			}
		}
	}
	return samples, ctx.Err()
}

func (z sizing) record(arm string, m scenario.Message, said disclosure.Content, level api.Level, r request) error {
	service, screen, err := z.wire.views(r)
	truth := messageRow(z.Scenario, m)
	truth["level"], truth["text"], truth["photo"] = level, said.Text, false
	for _, a := range said.Attachments {
		truth["kind"], truth["name"], truth["photo"] = a.Kind, a.Name, a.Kind == api.KindImage
	}
	z.result.Views.Add(arm, truth, service, screen)
	return err
}

func (z sizing) measure(ctx context.Context, c carrier, target secret, learn, test [][]scenario.Message) error {
	name, classes := c.name+": "+target.name, len(test)
	if target.of == nil {
		classes = cmp.Or(len(target.guises), len(ringing))
	}
	lessons, err := z.send(ctx, c, target, learn, "")
	if err != nil {
		return err
	}
	heldOut, err := z.send(ctx, c, target, test, name)
	if err != nil {
		return err
	}
	attacker := attack.BestClassifier(lessons, classes)
	var right, asked []float64
	place := map[int]int{}
	for _, s := range heldOut {
		if _, known := place[s.Conversation]; !known {
			place[s.Conversation], right, asked = len(right), append(right, 0), append(asked, 0)
		}
		right[place[s.Conversation]] += indicator(attacker.Guess(s) == s.Class)
		asked[place[s.Conversation]]++
	}
	score := finding.Resample(len(right), stream(z.seed, name), func(times []float64) float64 {
		var hits, tries float64
		for i, n := range times {
			hits, tries = hits+n*right[i], tries+n*asked[i]
		}
		return hits / tries
	})
	// Resampling alone gives an interval of no width where every conversation scores alike.
	score = score.Cover(finding.Share(score.Score, len(heldOut)))
	z.result.Arms = append(z.result.Arms, finding.Arm{Name: name, Control: c.flaw != nil, Estimate: score, Chance: finding.Round(1 / float64(classes))})
	return nil
}

func describeSize(r *finding.Result, borrowed []string) {
	var leaking, controls []string
	for _, arm := range r.Arms {
		figure := fmt.Sprintf("“%s” (%.2f against %.2f by chance)", arm.Name, arm.Score, arm.Chance)
		if arm.Control && arm.Leaks() {
			controls = append(controls, figure)
		} else if arm.Leaks() {
			leaking = append(leaking, figure)
		}
	}
	if len(leaking) > 0 {
		r.Conclude("Length or headers leak: %s.", finding.List(leaking))
	} else {
		r.Conclude("No: on held-out pushes, the attacker does no better than chance, over Web Push or ntfy.")
		r.Conclude("The server of an ntfy topic has no need of lengths, since it reads the body.")
	}
	if len(controls) > 0 {
		r.Conclude("The same attacker does see deliberate leaks: %s.", finding.List(controls))
	}
	if len(borrowed) > 0 {
		r.Conclude("The built-in traffic stood in for %s, since this scenario has too few of the messages to tell apart (about %d of each class).", finding.List(borrowed), 2*fewestEach)
	}
	r.Score = "The share of held-out pushes that the attacker labels rightly. Classes are of equal size, so chance is one over their number."
	r.Method = []string{
		fmt.Sprintf("Up to %d messages of each class are rendered and sent at each of the three levels that ring, to a device in the message's language.", mostEach),
		fmt.Sprintf("For the kind and for a file's name, %d messages are each sent as every kind, with no caption, or under a short and a long name.", fewestEach),
		"The attacker sees each request's body length and headers. It learns from one set of conversations, where it also chooses how finely to tell lengths apart, and is scored on another.",
		"An interval covers both Wilson's and a bootstrap over whole conversations.",
	}
}
