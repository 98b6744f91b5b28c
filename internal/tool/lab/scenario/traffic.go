package scenario

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// phrases are what generated messages are made of. Only their lengths matter.
var phrases = map[string][]string{
	"en": {
		"ok", "Thanks!", "See you there.", "I'm by the ticket gates.", "Running ten minutes late, sorry.", "Look at this",
		"Who has the key?", "We could meet at the cafe and walk up from there.", "Yes", "What time does it start tomorrow?",
	},
	"ja": {
		"了解", "ありがとう！", "また後で。", "改札の前にいます。", "ごめん、十分遅れます。", "これ見て",
		"鍵は誰が持ってる？", "喫茶店で待ち合わせて、そこから歩きましょう。", "はい", "明日は何時からですか？",
	},
	"ru": {
		"ок", "Спасибо!", "Увидимся там.", "Я у турникетов.", "Извини, опоздаю на десять минут.", "Смотри",
		"У кого ключ?", "Можно встретиться в кафе и оттуда пойти пешком.", "Да", "Во сколько завтра начало?",
	},
}

// Generate makes up one world. The watch starts at a
// random time of day, and in the middle of whatever is going on.
func (s *Scenario) Generate(random *rand.Rand) World {
	const runUp = 2 * time.Hour
	span, clock := time.Duration(s.Traffic.Days)*Day, time.Duration(random.Int64N(int64(Day)))
	var all []Message
	conversation := 0
	for r, room := range s.Rooms {
		// Candidates come at twice the mean rate, and wakefulness keeps half of them.
		between := float64(Day) / (2 * room.Conversations)
		for start := -runUp; ; {
			if start += time.Duration(random.ExpFloat64() * between); start >= span {
				break
			}
			if random.Float64() < wakefulness(clock+start) {
				conversation++
				all = s.converse(all, Message{At: start, Room: r, Conversation: conversation}, random)
			}
		}
	}
	all = slices.DeleteFunc(all, func(m Message) bool { return m.At < 0 || m.At >= span || m.Sender < 0 })
	slices.SortStableFunc(all, func(a, b Message) int { return cmp.Compare(a.At, b.At) })
	return World{clock, all}
}

// wakefulness is 0.05 at four in the morning and 0.95 twelve hours later.
func wakefulness(sinceMidnight time.Duration) float64 {
	return 0.5 - 0.45*math.Cos(2*math.Pi*(sinceMidnight.Hours()-4)/24)
}

// converse appends a conversation that starts like m. A turn that falls to somebody who is not there has the sender -1.
func (s *Scenario) converse(all []Message, m Message, random *rand.Rand) []Message {
	members := s.Rooms[m.Room].Members
	for {
		writer := members[random.IntN(len(members))]
		m.Sender = writer.Person
		m.Language, m.Photo, m.Text = s.People[m.Sender].Language, random.Float64() < s.Traffic.Photos, ""
		if !m.Photo || random.IntN(2) == 0 {
			m.Text = sentence(phrases[m.Language], random)
		}
		if !writer.Has(m.At) {
			m.Sender = -1
		}
		all = append(all, m)
		if random.Float64()*s.Traffic.Messages < 1 {
			return all
		}
		// Pauses are log-normal, with Gap as their mean: most are short, a few long.
		m.At += time.Duration(float64(s.Traffic.Gap) * math.Exp(random.NormFloat64()-0.5))
	}
}

func sentence(from []string, random *rand.Rand) string {
	var parts []string
	for len(parts) == 0 || random.IntN(3) == 0 {
		parts = append(parts, from[random.IntN(len(from))])
	}
	return strings.Join(parts, " ")
}
