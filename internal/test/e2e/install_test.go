package e2e

import (
	"archive/zip"
	"bytes"
	"image"
	_ "image/jpeg"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// It installs the last commit, so it also finds a needed file that was never added.
func TestInstalledFromACloneItDoesTheMainJob(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "git")
	root := testenv.Root(t)
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		t.Skip("needs a git checkout")
	}
	address := testenv.FreeAddress(t)
	u := newShellUser(t, nil)
	u.env = append(u.env, "CHECKOUT="+root, "HAGAKI_SERVER=http://"+address, "PASSWORD="+rig.Password)
	u.shell(`rm bin/hagaki
		git clone --quiet --depth 1 "file://$CHECKOUT" clone
		(cd clone && GOBIN=$OLDPWD/bin go install ./cmd/hagaki)
		rm -rf clone`)

	testenv.StartProcess(t, testenv.Spec{
		Path: filepath.Join(u.dir, "bin", "hagaki"), Args: []string{"serve", "--listen", address}, Dir: u.dir,
		Ready: testenv.Answers("http://" + address + "/readyz"),
	})
	u.file("photo.png", rig.Noise(900, 1))
	u.shell(`for name in ana ben; do echo "$PASSWORD" | hagaki user add $name --password-stdin; done
		echo "$PASSWORD" | hagaki login ana --password-stdin
		hagaki rooms --create Trip --member ben
		for attempt in 1 2; do hagaki send --room Trip --key tx-206 --image photo.png 改札の前にいます; done`)

	ben := rig.Stranger(t, "http://"+address).SignIn("ben")
	var list struct{ Rooms []struct{ RoomID string } }
	ben.Call("GET", "/rooms", nil, &list)
	messages := ben.Messages(list.Rooms[0].RoomID)
	require.Len(t, messages, 1)
	assert.Equal(t, "改札の前にいます", messages[0].Text)
	thumb, _, err := image.DecodeConfig(bytes.NewReader(ben.Do("GET", "/media/"+messages[0].Attachments[0].Ref+"?size=thumb", nil).Body))
	require.NoError(t, err)
	assert.Equal(t, 800, thumb.Width)
	assert.Contains(t, string(ben.Get("/").Body), "<title>Hagaki")
}

// Compiling for five systems would take most of CI's time, so `go build` alone
// is stood in for, by a script that writes down how it was called.
func TestDistPacksEachTargetWithLicencesAndChecksums(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "zip")
	u := newShellUser(t, nil)
	u.env = append(u.env, "CHECKOUT="+testenv.Root(t), "REAL_GO="+testenv.Program(t, "go"))
	u.file("bin/go", []byte(`#!/bin/bash
		[[ $1 == build ]] || exec "$REAL_GO" "$@"
		echo "$GOOS/$GOARCH cgo=$CGO_ENABLED $*" >"${@: -2:1}"`))
	u.shell(`VERSION=v9 TARGETS="darwin/arm64 windows/amd64" OUT=$PWD/dist "$CHECKOUT/scripts/dist"`)
	assert.Equal(t, "hagaki-v9-darwin-arm64.tar.gz: OK\nhagaki-v9-windows-amd64.zip: OK\n", u.shell(`cd dist && sha256sum -c SHA256SUMS`))

	assert.Regexp(t, `^darwin/arm64 cgo=0 .*-tags nodynamic .*/internal/version.stamp=v9 `,
		u.shell(`tar -xzf dist/*.tar.gz && cat hagaki-v9-darwin-arm64/hagaki`))
	u.shell(`cd hagaki-v9-darwin-arm64/licenses && ls go/LICENSE github.com/coder/websocket@*/LICENSE* github.com/gen2brain/heic@*/lib/LICENSE.libheif`)
	windows, err := zip.OpenReader(filepath.Join(u.dir, "dist", "hagaki-v9-windows-amd64.zip"))
	require.NoError(t, err)
	defer windows.Close()
	_, err = fs.Stat(windows, "hagaki-v9-windows-amd64/hagaki.exe")
	assert.NoError(t, err)
}
