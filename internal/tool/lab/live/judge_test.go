package live

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

func TestEachPartysLimitForbidsAMarker(t *testing.T) {
	markers := Markers{SenderName: newMarker(), Text: newMarker()}
	const sender, text = "the lock screen got the sender's name (plain text)", "the lock screen got the text (plain text)"
	for _, c := range []struct {
		limits
		device api.Level
		want   []string
	}{
		{limits{}, api.LevelPreview, nil},
		{limits{}, "", []string{sender, text}},
		{limits{}, api.LevelSender, []string{text}},
		{limits{server: api.LevelSender}, api.LevelPreview, []string{text}},
		{limits{room: api.LevelSender}, api.LevelPreview, []string{text}},
		{limits{member: api.LevelContentFree}, api.LevelPreview, []string{sender, text}},
		{limits{sensitive: true}, api.LevelPreview, []string{sender, text}},
	} {
		p := push{device: &device{transport: scenario.Feed, chosen: c.device}, maxLevel: c.server, screen: []byte(markers[SenderName] + ": " + markers[Text])}
		j, err := judge(p, []message{{c.limits, markers}})
		require.NoError(t, err)
		assert.Equal(t, c.want, j.breaches(), "%+v", c)
	}
}

func TestFieldsFailsOnWhatHasNoMarker(t *testing.T) {
	s := survey{Result: &finding.Result{}, tallies: map[vantage]*tally{}, plain: map[*device][]byte{}}
	d := &device{transport: scenario.Feed}
	says := func(text string) []push { return []push{{device: d, screen: []byte(text)}} }
	require.NoError(t, s.examine(d, message{}, says("1 new message")))
	assert.Empty(t, s.Broken)
	require.NoError(t, s.examine(d, message{}, says("2 new messages")))
	require.NoError(t, s.examine(d, message{}, nil))
	require.NoError(t, s.examine(d, message{limits: limits{room: api.LevelNone}}, says("hush")))
	assert.Equal(t, []string{
		"Leak at feed, content-free: the payload is not the same for every message.",
		"A device at feed, content-free got 0 pushes for one message.",
		"A device at feed, none got 1 pushes for one message.",
	}, s.Broken)
}

func TestFaultsFailsOnWrongCounts(t *testing.T) {
	a := audit{Result: &finding.Result{}}
	a.checkCounts(fault{name: "sound"}, ledger{intended: 3, events: 3, deliveries: 6}, 2)
	a.checkCounts(fault{name: "doubled"}, ledger{intended: 3, events: 4, deliveries: 6}, 2)
	a.checkCounts(fault{name: "lost"}, ledger{intended: 3, events: 3, deliveries: 5}, 2)
	a.checkCounts(fault{name: "gone", endsTargets: true}, ledger{intended: 3, events: 3, deliveries: 2, requests: 5}, 2)
	assert.Equal(t, []string{
		"Under “doubled”, 3 messages became 4 events.",
		"Under “lost”, 3 messages for 2 devices became 5 deliveries.",
		"Under “gone”, the server went on sending to targets that were gone.",
	}, a.Broken)
}
