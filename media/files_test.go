package media

import (
	"encoding/json"
	"mime"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestAFileIsKeptAsItCameAndNeverRendered(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		for name, content := range map[string]string{
			"page.html": "<!doctype html><script>alert(1)</script>", "絵 \"1\"; x=%41.svg": `<svg xmlns="http://www.w3.org/2000/svg"/>`,
			"cut short.png": string(small[:200]),
		} {
			assert.Equal(t, 415, f.as("ana").Do("POST", "/media", []byte(content)).Status)
			upload := uploaded(t, f.as("ana").Do("POST", "/media?as=file&name="+url.QueryEscape(name), []byte(content)))
			var info api.MediaInfo
			f.as("ana").Call("GET", "/media/"+upload.Ref+"/info", nil, &info)
			assert.Equal(t, api.MediaInfo{
				Attachment: api.Attachment{Ref: upload.Ref, MediaType: "application/octet-stream"}, Bytes: int64(len(content)), Kind: "file", Name: name,
			}, info)

			for _, size := range []string{"", "display"} {
				download := f.get("GET", upload.Ref+"?size="+size)
				assert.Equal(t, content, string(download.Body))
				assert.Equal(t, "application/octet-stream", download.Header.Get("Content-Type"))
				disposition, parameters, err := mime.ParseMediaType(download.Header.Get("Content-Disposition"))
				require.NoError(t, err)
				assert.Equal(t, "attachment "+name, disposition+" "+parameters["filename"])
			}
			assert.Equal(t, 404, f.get("GET", upload.Ref+"?size=thumb").Status)
		}
	})
}

func TestANameIsInNoEventAndGoesWithItsMessage(t *testing.T) {
	f := onSQLite(t, Config{})
	client := f.as("ana")
	formType, formBody := form(t, "file", []byte("text"))
	client.Header.Set("Content-Type", formType)
	ref := uploaded(t, client.Do("POST", "/media?as=file", formBody)).Ref
	attachments, err := f.claim("ana", "room", "m", ref)
	require.NoError(t, err)
	event, err := json.Marshal(attachments)
	require.NoError(t, err)
	assert.JSONEq(t, `[{"ref":"`+ref+`","mediaType":"application/octet-stream","width":0,"height":0}]`, string(event))

	names := func(q db.Querier) map[string]string {
		found, err := FileNames(q, []string{ref, f.upload("ana"), "unknown"})
		require.NoError(t, err)
		return found
	}
	assert.Equal(t, map[string]string{ref: "page.html"}, names(f.db.With(t.Context())))
	f.release("m")
	assert.Empty(t, names(f.db.With(t.Context())), "before the sweep")
}

func TestAPictureSentAsAFileIsCleanedOrRefused(t *testing.T) {
	f := onSQLite(t, Config{MaxUpload: 2000})
	upload := uploaded(t, f.as("ana").Do("POST", "/media?as=file&name=secret.png", small))
	assert.Equal(t, []any{"image", true, ""}, []any{upload.Kind, upload.Cleaned, upload.Name})
	refusedFor(t, f.as("ana").Do("POST", "/media?as=file", rig.Noise(70, 1)), 413, "picture_too_large", 2000)

	starved := start(t, f.db, f.dir, Config{DecodeMemory: 1})
	refused(t, starved.as("ana").Do("POST", "/media?as=file", small), 413, api.CodeTooLarge, "--decode-memory")
	refused(t, f.as("ana").Do("POST", "/media?as=photo", small), 400, api.CodeInvalid, `"as"`)
	refused(t, f.as("ana").Do("POST", "/media?as=file&name=%ff", small), 400, api.CodeInvalid, "UTF-8")
	f.holdsOnly(upload.Ref)
}

func TestFileName(t *testing.T) {
	for given, want := range map[string]string{
		"report.pdf": "report.pdf", "تقرير.pdf": "تقرير.pdf", "می\u200cخواهم 👩\u200d👧.txt": "می\u200cخواهم 👩\u200d👧.txt", ".profile": ".profile",
		"photo\u202egpj.exe": "photogpj.exe", "\u2067a\u2069\u200f\u061c.txt": "a.txt",
		"cafe\u0301.txt": "café.txt", "\ufeff a\r\nb\x1b[2J\u2028c\u0085 ": "a b[2J c",
		`../..\etc/passwd`: ".._.._etc_passwd", "": "file", " .. ": "file", "\xff.txt": "\ufffd.txt",
		strings.Repeat("あ", 200) + ".pdf": strings.Repeat("あ", 83) + ".pdf",
		"a." + strings.Repeat("b", 300):   "a." + strings.Repeat("b", 253),
	} {
		assert.Equal(t, want, fileName(given))
	}
	for given, want := range map[string]string{`a:b?"<c>|*.txt`: "a_b___c___.txt", "end. ": "end", "con.txt": "_con.txt", "COM1": "_COM1", "common": "common"} {
		assert.Equal(t, want, portable(given))
	}
	taken, got := map[string]int{}, []string{}
	for _, name := range []string{"a.txt", "a (2).txt", "A.TXT", "a.txt"} {
		got = append(got, unique(name, taken))
	}
	assert.Equal(t, []string{"a.txt", "a (2).txt", "A (3).TXT", "a (4).txt"}, got)
}
