// Package slack turns what programs send to a Slack-style hook into plain text.
// It fetches nothing, and passes over nothing that would leave a message empty.
package slack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Fields are those of a form that Form reads.
var Fields = []string{"payload", "title", "text", "message"}

// Text reads a body that is JSON, a form, or else the text itself.
func Text(body string) string {
	// `curl -d` sends "payload=" and JSON without escaping them.
	if text, ok := fromJSON(strings.TrimPrefix(body, "payload=")); ok {
		return text
	}
	// A form has no spaces, which tells it from a line such as "text=a & b".
	if form, err := url.ParseQuery(body); err == nil && !strings.ContainsAny(body, " \n") {
		return cmp.Or(Form(form), body)
	}
	return body
}

// Form reads Slack's payload field, or the plain fields that others use.
func Form(form url.Values) string {
	if text, ok := fromJSON(form.Get("payload")); ok {
		return text
	}
	return lines(form.Get("payload"), form.Get("title"), form.Get("text"), form.Get("message"))
}

// A node is a JSON object. Senders are loose about types, so none is assumed.
type node map[string]any

func fromJSON(body string) (text string, ok bool) {
	if !json.Valid([]byte(body)) {
		return "", false
	}
	var n node
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.UseNumber()
	if decoder.Decode(&n) != nil || n == nil {
		return "", false
	}
	// In Slack, text stands in for the blocks, so it often repeats them.
	text, blocks := n.text("text"), n.each("blocks", block)
	if strings.Contains(blocks, text) {
		text = ""
	}
	text = lines(n.raw("title"), text, n.raw("message"), n.raw("content"), blocks, n.each("attachments", attachment))
	if _, blank := n["text"]; text != "" || blank || len(n) == 0 {
		return text, true
	}
	return "```\n" + strings.TrimSpace(body) + "\n```", true
}

func attachment(n node) string {
	text := lines(n.text("pretext"), n.text("author_name"), link(n.text("title"), n.raw("title_link")), n.text("text"),
		n.each("fields", field), n.each("blocks", block))
	return lines(cmp.Or(text, n.text("fallback")), n.raw("image_url"), n.each("actions", block), n.text("footer"))
}

func field(n node) string {
	title, value := n.text("title"), n.text("value")
	if title == "" || value == "" {
		return title + value
	}
	return title + ": " + value
}

// block reads a block, or any element inside one.
func block(n node) string {
	switch n.raw("type") {
	case "plain_text":
		return unescape(n.raw("text"))
	case "text":
		return n.raw("text")
	case "emoji":
		return ":" + n.raw("name") + ":"
	case "image":
		return link(cmp.Or(n.text("title"), n.raw("alt_text")), n.raw("image_url"))
	case "link", "button":
		return link(n.text("text"), n.raw("url"))
	case "rich_text_section", "rich_text_quote":
		return strings.Join(n.all("elements", block), "")
	case "rich_text_preformatted":
		return "```\n" + strings.Join(n.all("elements", block), "") + "\n```"
	}
	return lines(n.text("text"), n.each("fields", block), n.each("elements", block), n.text("accessory"))
}

// raw returns a string, number or boolean as it is written.
func (n node) raw(key string) string {
	switch value := n[key].(type) {
	case string, json.Number, bool:
		return fmt.Sprint(value)
	}
	return ""
}

// text returns a field that is Slack's markup, or an element.
func (n node) text(key string) string {
	if element, ok := n[key].(map[string]any); ok {
		return block(element)
	}
	return readable(n.raw(key))
}

func (n node) all(key string, read func(node) string) (texts []string) {
	list, _ := n[key].([]any)
	for _, item := range list {
		if child, ok := item.(map[string]any); ok {
			texts = append(texts, read(child))
		}
	}
	return texts
}

func (n node) each(key string, read func(node) string) string { return lines(n.all(key, read)...) }

func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" }), "\n")
}
