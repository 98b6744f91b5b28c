package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/moving/export"
)

// savedLogin is this machine's device for one account on one server. It stays
// after a logout, without its token, so that the next login keeps its keys.
type savedLogin struct {
	Server string `json:"server"`
	api.Session
}

// logins is the file of saved logins, newest first.
type logins struct {
	path   string
	Logins []savedLogin `json:"logins"`
}

func loadLogins() (*logins, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return nil, fmt.Errorf("find the configuration folder: %w; give --server and --token instead", err)
	}
	l := &logins{path: filepath.Join(dir, "hagaki", "logins.json")}
	data, err := os.ReadFile(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), l)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; remove it and log in again", l.path, err)
	}
	return l, nil
}

// find returns the newest login that matches, or the zero one.
func (l *logins) find(matches func(savedLogin) bool) savedLogin {
	if i := slices.IndexFunc(l.Logins, matches); i >= 0 {
		return l.Logins[i]
	}
	return savedLogin{}
}

func ofAccount(server, username string) func(savedLogin) bool {
	return func(l savedLogin) bool {
		return l.Server == server && strings.EqualFold(l.ActorID, strings.TrimSpace(username))
	}
}

// save makes login the newest.
func (l *logins) save(login savedLogin) error {
	l.Logins = slices.Insert(slices.DeleteFunc(l.Logins, ofAccount(login.Server, login.ActorID)), 0, login)
	return saveJSON(l.path, l)
}

// saveJSON puts a whole file, with mode 0600, at path, or changes nothing.
func saveJSON(path string, value any) error {
	return export.Dir(filepath.Dir(path)).Put(filepath.Base(path), time.Now(), func(out io.Writer) error { return writeJSON(out, value) })
}
