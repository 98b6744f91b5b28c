package slack

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatSendersSendBecomesReadable(t *testing.T) {
	for body, want := range map[string]string{
		`disk 90% full & a+b <rising>`: `disk 90% full & a+b <rising>`,
		`a=1&b=2`:                      `a=1&b=2`,
		`{not json`:                    `{not json`,
		`42`:                           `42`,
		`null`:                         `null`,
		`{}`:                           ``,
		`{"text":""}`:                  ``,
		`{"temperature":31.50}`:        "```\n{\"temperature\":31.50}\n```",

		`payload={"text":"1+1 & 100%"}`:                       `1+1 & 100%`,
		`payload=%7B%22text%22%3A%22a+%26amp%3B+b%22%7D`:      `a & b`,
		`version=1.0&title=Backup&message=it+ran&type=info`:   "Backup\nit ran",
		`{"title":"Backup","message":"a &amp; <b>","type":1}`: "Backup\na &amp; <b>",

		`{"text":"<https://e.example/?a=1&amp;b=2|graph>, <https://e.example>, <mailto:a@e.example|a@e.example>"}`: "graph (https://e.example/?a=1&b=2), https://e.example, a@e.example",
		`{"text":"<!here> <@U1|ana> <#C1|ops> <!date^1^{date}|May 1> &amp;lt; 1 < 2 > 0 <b>"}`:                     "@here @ana #ops May 1 &lt; 1 < 2 > 0 <b>",

		`{"attachments":[{"title":"[FIRING:1] Disk","title_link":"http://am","text":"","fallback":"the same"}]}`:  "[FIRING:1] Disk (http://am)",
		`{"attachments":[{"fallback":"only this","footer":"bot"},7]}`:                                             "only this\nbot",
		`{"text":"up","attachments":[{"fields":[{"title":"Load","value":12345678901234567890},{"value":true}]}]}`: "up\nLoad: 12345678901234567890\ntrue",

		`{"text":"Down","blocks":[{"type":"header","text":{"type":"plain_text","text":"Down"}},{"type":"divider"},
			{"type":"section","fields":[{"type":"mrkdwn","text":"<http://x|db>"}]},{"type":"image","image_url":"http://i","alt_text":"plot"},
			{"type":"actions","elements":[{"type":"button","text":{"type":"plain_text","text":"Open"},"url":"http://o"}]},
			{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"a "},{"type":"emoji","name":"fire"}]}]}]}`: "Down\ndb (http://x)\nplot (http://i)\nOpen (http://o)\na :fire:",
	} {
		assert.Equal(t, want, Text(body), body)
	}
}
