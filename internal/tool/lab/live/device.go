package live

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/notify/webpush"
)

// device is a signed-in client with a push target or a feed.
type device struct {
	*client.Client
	transport scenario.Transport
	// chosen is the level that it asks for. Without one, it has the server's default.
	chosen    api.Level
	uncovered bool
	// control names the flaw that its pushes are given on purpose, which leak adds.
	control string
	leak    Leak

	topic    string
	receiver *webpush.Receiver
}

// level is the level that the manual promises the device.
func (d *device) level() api.Level {
	if d.chosen == "" {
		return api.LevelContentFree
	}
	return d.chosen
}

// add signs a device in, and makes it listen.
func (st *stage) add(ctx context.Context, username string, d *device) (err error) {
	if d.Client, err = st.signIn(ctx, username); err != nil {
		return err
	}
	if d.receiver, err = webpush.NewReceiver(); err != nil {
		return err
	}
	d.topic, st.devices = fmt.Sprint("device-", len(st.devices)+1), append(st.devices, d)
	st.service.change(func() { st.service.devices[d.topic] = d })
	choices := map[string]any{"cover": !d.uncovered}
	if d.chosen != "" {
		choices["level"] = d.chosen
	}
	if err := d.Call(ctx, http.MethodPatch, "/device", choices, nil); err != nil {
		return err
	}
	if d.transport == scenario.Feed {
		return st.openFeed(ctx, d)
	}
	p256dh, auth := d.receiver.Strings()
	return d.Call(ctx, http.MethodPut, "/device/push", map[string]any{
		"type": d.transport, "endpoint": st.service.url + "/" + d.topic, "keys": map[string]string{"p256dh": p256dh, "auth": auth},
	}, nil)
}

// openFeed records a device's feed until the server stops. Other devices have none.
func (st *stage) openFeed(ctx context.Context, d *device) error {
	if d.transport != scenario.Feed {
		return nil
	}
	feed, err := d.Stream(ctx, "/events")
	if err != nil {
		return err
	}
	st.feeds.Go(func() {
		defer feed.Close()
		var event strings.Builder
		for lines := bufio.NewScanner(feed); lines.Scan(); {
			if event.WriteString(lines.Text() + "\n"); lines.Text() != "" {
				continue
			}
			if strings.Contains(event.String(), "event: notification\n") {
				st.service.change(func() { st.service.keep(push{device: d, shown: true, screen: []byte(event.String())}) })
			}
			event.Reset()
		}
	})
	return nil
}
