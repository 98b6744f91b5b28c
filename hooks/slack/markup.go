package slack

import (
	"cmp"
	"regexp"
	"strings"
)

// bracketed is a link, a person, a channel or a special word, with any label.
var bracketed = regexp.MustCompile(`<([a-zA-Z][-a-zA-Z0-9+.]*:[^<>|\s]+|[@#!][^<>|]+)(?:\|([^<>]*))?>`)

// These three are all that Slack escapes.
var unescape = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace

// readable resolves Slack's brackets and escapes.
func readable(markup string) string {
	return unescape(bracketed.ReplaceAllStringFunc(markup, func(whole string) string {
		target, label, _ := strings.Cut(whole[1:len(whole)-1], "|")
		switch target[0] {
		case '@', '#':
			return target[:1] + cmp.Or(label, target[1:])
		case '!':
			return cmp.Or(label, "@"+target[1:])
		}
		return link(label, strings.TrimPrefix(target, "mailto:"))
	}))
}

// link always shows the address, so that a label cannot disguise it.
func link(label, address string) string {
	if label == "" || address == "" || label == address {
		return cmp.Or(label, address)
	}
	return label + " (" + address + ")"
}
