package archive_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/moving/archive"
)

func read(t testing.TB, content string, o archive.Options) (*archive.Chat, error) {
	bundle, err := archive.FromFile("chat.zip", strings.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	return archive.Read(t.Context(), bundle, o)
}

func messagesOf(t testing.TB, chat *archive.Chat) (all []archive.Message) {
	require.NoError(t, chat.Each(t.Context(), func(m archive.Message) error {
		all = append(all, m)
		return nil
	}))
	return all
}

func mustRead(t testing.TB, content string, o archive.Options) (*archive.Chat, []archive.Message) {
	t.Helper()
	chat, err := read(t, content, o)
	require.NoError(t, err)
	return chat, messagesOf(t, chat)
}

// brief puts a message, but for its time, on one line.
func brief(m archive.Message) string {
	text := m.Author + ": " + m.Text
	for _, a := range m.Attachments {
		text += fmt.Sprintf("{%s|%s}", a.Path, a.Name)
	}
	for _, flag := range []struct {
		set  bool
		name string
	}{{m.Edited, "edited"}, {m.Deleted, "deleted"}, {m.Forwarded, "forwarded"}, {m.ReplyTo != "", "re " + m.ReplyTo}} {
		if flag.set {
			text += "{" + flag.name + "}"
		}
	}
	return text
}

func each[T any](messages []archive.Message, of func(archive.Message) T) (all []T) {
	for _, m := range messages {
		all = append(all, of(m))
	}
	return all
}

func clock(m archive.Message) string { return m.Time.UTC().Format(time.DateTime) }

func reasonOf(err error) string {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Reason
	}
	return fmt.Sprint(err)
}

// zipOf packs names and contents, given in turn.
func zipOf(t testing.TB, files ...string) string {
	var packed bytes.Buffer
	out := zip.NewWriter(&packed)
	for i := 0; i < len(files); i += 2 {
		entry, err := out.Create(files[i])
		require.NoError(t, err)
		_, err = entry.Write([]byte(files[i+1]))
		require.NoError(t, err)
	}
	require.NoError(t, out.Close())
	return packed.String()
}
