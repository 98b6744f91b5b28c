package archive_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/moving/archive"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

const hello = "25/12/2023, 15:05 - Ana: hello\n"

func naming(paths ...string) string {
	var records []string
	for _, path := range paths {
		records = append(records, fmt.Sprintf(`{"type":"message","from":"A","date_unixtime":"1","file":%q}`, path))
	}
	return `{"messages":[` + strings.Join(records, ",") + `]}`
}

func TestNoPathLeavesAnExport(t *testing.T) {
	outer := t.TempDir()
	dir, secret := filepath.Join(outer, "export"), filepath.Join(outer, "secret")
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "files"), 0o700))
	chat := naming("files/café.txt", "../secret", secret, "files/../../secret", `..\secret`, "link", "up/secret", ".netrc", "files")
	for path, content := range map[string]string{secret: "x", dir + "/.netrc": "x", dir + "/files/cafe\u0301.txt": "x", dir + "/result.json": chat} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	require.NoError(t, os.Symlink(secret, filepath.Join(dir, "link")))
	require.NoError(t, os.Symlink("..", filepath.Join(dir, "up")))
	packed := filepath.Join(t.TempDir(), "export.zip")
	content := zipOf(t, "export/result.json", chat, "export/files/cafe\u0301.txt", "x", "secret", "x", "../secret", "x", secret, "x")
	require.NoError(t, os.WriteFile(packed, []byte(content), 0o600))

	for _, given := range []string{dir, dir + "/result.json", packed} {
		bundle, err := archive.OpenPath(given)
		require.NoError(t, err)
		found, err := archive.Read(t.Context(), bundle, archive.Options{})
		require.NoError(t, err)
		assert.Equal(t, []int{1, 8}, []int{found.Attachments, found.Missing}, given)
		require.NoError(t, bundle.Close())
	}
}

func TestTheChatIsToldFromItsAttachments(t *testing.T) {
	other := "25/12/2023, 15:05 - Ben: another chat\n"
	for _, packed := range []string{
		zipOf(t, "00000001-Chat.txt", other, "_chat.txt", hello), zipOf(t, "a.txt", other, "chat.txt", hello),
		zipOf(t, "notes.txt", "milk", "Чат.txt", hello, "files/deeper.txt", other),
	} {
		_, messages := mustRead(t, packed, archive.Options{})
		assert.Equal(t, []string{"Ana: hello"}, each(messages, brief))
	}
	two := zipOf(t, "a.txt", other, "b.txt", hello)
	_, err := read(t, two, archive.Options{})
	assert.ErrorContains(t, err, "--chat")
	_, messages := mustRead(t, two, archive.Options{Chat: "b.txt"})
	assert.Equal(t, []string{"Ana: hello"}, each(messages, brief))
}

// patched changes the field at an offset in the last entry of a ZIP's directory.
func patched(packed string, offset int, value uint32) string {
	data := []byte(packed)
	binary.LittleEndian.PutUint32(data[bytes.LastIndex(data, []byte("PK\x01\x02"))+offset:], value)
	return string(data)
}

func TestWhatAZIPClaimsIsBounded(t *testing.T) {
	const checksumAt, sizeAt = 16, 24
	whole := zipOf(t, "_chat.txt", hello)
	// A ZIP64 end record that claims a trillion entries, its locator, and the plain record that defers to it.
	le := binary.LittleEndian
	claim := le.AppendUint64(append([]byte("PK\x06\x06"), make([]byte, 28)...), 1<<40)
	claim = append(append(claim, make([]byte, 16)...), "PK\x06\x07\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00"...)
	claim = append(claim, "PK\x05\x06\x00\x00\x00\x00\xff\xff\xff\xff\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"...)
	for content, want := range map[string]string{
		whole[:len(whole)-30]:         "import_damaged",
		patched(whole, checksumAt, 1): "import_damaged",
		string(claim):                 "import_too_many_files",
		patched(zipOf(t, "_chat.txt", strings.Repeat(hello, 2000)), sizeAt, 1<<30): "import_inflated",
		zipOf(t, "messages.html", "<html>"):                                        "import_html",
		hello + strings.Repeat("y\n", 200_000):                                     "import_damaged",
	} {
		_, err := read(t, content, archive.Options{})
		assert.Equal(t, want, reasonOf(err), "%.60q", content)
	}

	packed := zipOf(t, "result.json", naming("a.bin"), "a.bin", "0123456789")
	chat, messages := mustRead(t, packed, archive.Options{})
	file, _ := chat.Find(messages[0].Attachments[0])
	content := file.Open()
	for _, offset := range []int64{7, 2} {
		_, err := content.Seek(offset, io.SeekStart)
		require.NoError(t, err)
		rest, err := io.ReadAll(content)
		require.NoError(t, err)
		assert.Equal(t, "0123456789"[offset:], string(rest))
	}
	chat, _ = mustRead(t, patched(packed, checksumAt, 1), archive.Options{})
	file, _ = chat.Find(messages[0].Attachments[0])
	content = file.Open()
	_, err := io.ReadFull(content, make([]byte, 10))
	assert.Error(t, err, "a reader that stops at the last byte learns of a wrong checksum too")
	assert.True(t, content.Damaged())
}

func TestTheSamplesHaveTheirManifestsCounts(t *testing.T) {
	dir := testenv.Samples(t, "exports")
	manifest, err := os.ReadFile(filepath.Join(dir, "manifest.tsv"))
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSpace(string(manifest)), "\n")[1:]
	require.NotEmpty(t, rows)
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		t.Run(cells[0], func(t *testing.T) {
			bundle, err := archive.OpenPath(filepath.Join(dir, cells[0]))
			require.NoError(t, err)
			defer bundle.Close()
			chat, err := archive.Read(t.Context(), bundle, archive.Options{})
			require.NoError(t, err)
			assert.Equal(t, []string{cells[1], cells[4], cells[5]}, []string{chat.Source, fmt.Sprint(chat.Messages), fmt.Sprint(chat.Authors)})
			// The manifest has the time as written. Telegram's is in a zone that the file does not name.
			first := messagesOf(t, chat)[0].Time.UTC().Format("2006-01-02T15:04:05")
			if chat.Zoneless {
				assert.Equal(t, cells[6], first)
			} else {
				assert.Equal(t, cells[6][:10]+cells[6][13:], first[:10]+first[13:])
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{hello, "\u200E[1/2/24, 3:04:05 PM] A: \u200E<attached: a.jpg>", naming("a"), zipOf(f, "_chat.txt", hello), `{"messageId":"","actorId":""}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if chat, err := read(t, content, archive.Options{DateOrder: "dmy"}); err == nil {
			require.Len(t, messagesOf(t, chat), chat.Messages)
		}
	})
}
