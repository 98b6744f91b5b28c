#!/bin/sh
# Renders the app's PNG icons from icon.svg. Needs vips (Debian: libvips-tools).
set -eu
cd "$(dirname "$0")/../web/app/icons"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# render NAME SIZE [SED-SCRIPT]
render() {
  sed "${3:-}" icon.svg >"$work/icon.svg"
  vips thumbnail "$work/icon.svg" "$1[palette,strip]" "$2"
}

render icon-192.png 192
render icon-512.png 512
# iOS and Android cut their own shape, Android's as small as a circle of four fifths.
render icon-180.png 180 's/ rx="112"//'
render maskable-512.png 512 's/ rx="112"//; s/id="stamp"/transform="translate(38.4 38.4) scale(.85)"/'
# A status bar shows only the outline.
render badge.png 96 '/id="ground"/d; s/id="paper" fill="#f5f0e6"/fill="none" stroke="#fff" stroke-width="18"/; s/fill="#[0-9a-f]*"/fill="#fff"/; s/viewBox="[^"]*"/viewBox="72 72 368 368"/'
