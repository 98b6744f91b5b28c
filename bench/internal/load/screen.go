package load

import (
	"os/exec"
	"strconv"
	"strings"
)

var onScreenAfter = metric{"Time", "ms"}

func screenRow() Row {
	const peer = "the bare transfer"
	return Row{
		ID: "screen", Work: "From Send to a 12 MP photo on the other person's screen, in Chromium",
		prepare: func(s *stage) ([]side, error) {
			photos, err := findPhotos(s.Photos, "-photos", "node", "chromium")
			if err != nil {
				return nil, err
			}
			return []side{
				{hagakiSide, func(s *stage) (sample, error) {
					h, err := populate(s, 2, 2)
					if err != nil {
						return nil, err
					}
					return inChromium(s, photos[0], "http://"+h.address+"/rooms/"+h.rooms[0], h.admin, h.tokens[0])
				}},
				{peer, func(s *stage) (sample, error) { return inChromium(s, photos[0]) }},
			}, nil
		},
		figures: []figure{{onScreenAfter, hagakiSide, peer, nil}},
	}
}

func inChromium(s *stage, args ...string) (sample, error) {
	out, err := output(exec.CommandContext(s.ctx, "node", append([]string{"../scripts/send-to-screen.mjs"}, args...)...))
	if err != nil {
		return nil, err
	}
	ms, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	return sample{onScreenAfter: ms}, err
}
