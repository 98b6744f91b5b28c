package live

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/notify/webpush"
)

// device is one of the reader's.
type device struct {
	*account
	transport scenario.Transport
	// chosen is the level that it asks for. Without one, it has the server's default.
	chosen api.Level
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
func (st *stage) add(ctx context.Context, d *device) (err error) {
	if d.account, err = st.signIn(ctx, st.readerID); err != nil {
		return err
	}
	if d.receiver, err = webpush.NewReceiver(); err != nil {
		return err
	}
	d.topic, st.devices = fmt.Sprint("device-", len(st.devices)+1), append(st.devices, d)
	st.service.change(func() { st.service.devices[d.topic] = d })
	if d.chosen != "" {
		if err := d.set(ctx, http.MethodPatch, "/device", map[string]any{"level": d.chosen}); err != nil {
			return err
		}
	}
	if d.transport == scenario.Feed {
		return st.openFeed(ctx, d)
	}
	p256dh, auth := d.receiver.Strings()
	return d.set(ctx, http.MethodPut, "/device/push", map[string]any{
		"type": d.transport, "endpoint": st.service.url + "/" + d.topic, "keys": map[string]string{"p256dh": p256dh, "auth": auth},
	})
}

// openFeed records a device's feed until the server stops. Other devices have none.
func (st *stage) openFeed(ctx context.Context, d *device) error {
	if d.transport != scenario.Feed {
		return nil
	}
	feed, err := d.open(ctx, http.MethodGet, "/events", nil)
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
