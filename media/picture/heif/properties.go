package heif

import (
	"bytes"
	"image"
	"math"
	"slices"

	"github.com/hagaki/hagaki/media/picture/icc"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// A property is shared by the items that have it, and cleaned once.
type property struct {
	name string
	raw  []byte
	body []byte // nil if it is not kept
}

type association struct {
	*property
	essential bool
}

const maxProperties = 64 // of one item

var (
	configOf = map[string]string{HEVC: "hvcC", AV1: "av1C"}

	// plainProperties hold only numbers, in this many bytes.
	plainProperties = map[string]int{
		"ispe": 12, "irot": 1, "imir": 1, "clap": 32, "pasp": 8,
		"clli": 4, "mdcv": 24, "a1op": 1, "lsel": 2, "ccst": 8,
	}

	alphaRoles = []string{"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", "urn:mpeg:hevc:2015:auxid:1"}
)

func (p *parser) readProperties(tables boxes) bool {
	all := p.cleanProperties(children(tables.find("ipco")))
	for _, b := range tables {
		if b.name != "ipma" {
			continue
		}
		f := fullBox(b.body)
		width := 1 + f.flags&1
		essential := 1 << (8*width - 1)
		for n := f.int(4); n > 0 && !f.short; n-- {
			it := p.item(f.wider(2, 1))
			for range f.int(1) {
				entry := f.int(width)
				index := entry &^ essential // from 1; 0 stands for none
				if index > len(all) || len(it.properties) > maxProperties {
					return false
				}
				if index > 0 {
					it.properties = append(it.properties, association{all[index-1], entry&essential != 0})
				}
			}
		}
		if f.short {
			return false
		}
	}
	return true
}

func (p *parser) cleanProperties(list boxes) []*property {
	var all []*property
	for _, b := range list {
		all = append(all, &property{name: b.name, raw: b.body, body: p.cleanProperty(b)})
	}
	return all
}

func (p *parser) cleanProperty(b box) []byte {
	f := &fields{rest: b.body}
	switch b.name {
	case "hvcC":
		return p.cleanHEVCConfig(f)
	case "av1C":
		fixed := f.bytes(4)
		if fixed == nil {
			return nil
		}
		units, _ := p.cleanOBUs(f.rest) // optional copies of what the picture repeats
		return slices.Concat(fixed, units)
	case "pixi":
		f.int(4)
		if depths := f.bytes(f.int(1)); len(depths) > 0 && len(depths) <= 4 {
			return slices.Concat(u32(0), []byte{byte(len(depths))}, depths)
		}
	case "colr":
		switch kind := f.bytes(4); string(kind) {
		case "nclx":
			if codes := f.bytes(7); codes != nil {
				return slices.Concat(kind, codes)
			}
		case "prof", "rICC":
			if profile := icc.Clean(f.rest); profile != nil {
				return slices.Concat(kind, profile)
			}
		}
	case "auxC", "auxi":
		if isAlpha(b.body) {
			return slices.Concat(u32(0), roleName(b.body), []byte{0})
		}
	default:
		if size, ok := plainProperties[b.name]; ok {
			return f.bytes(size)
		}
	}
	return nil
}

func roleName(body []byte) []byte {
	name, _, _ := bytes.Cut(fullBox(body).rest, []byte{0})
	return name
}

func isAlpha(role []byte) bool { return slices.Contains(alphaRoles, string(roleName(role))) }

// adopt gives m the properties that are kept, and reports any others.
func (m *Image) adopt(properties []association) (dropped meta.Kinds) {
	for _, a := range properties {
		switch {
		case a.body != nil:
			m.properties = append(m.properties, a)
		case a.name == "udes":
			dropped |= meta.Comments
		case a.name == "crtt" || a.name == "mdft":
			dropped |= meta.Time
		default:
			dropped |= meta.Other
		}
	}
	size := fullBox(m.property("ispe"))
	m.Size = image.Pt(size.int(4), size.int(4))
	return dropped
}

// property returns the body of m's first property of a name, or nil.
func (m *Image) property(name string) []byte {
	for _, a := range m.properties {
		if a.name == name {
			return a.body
		}
	}
	return nil
}

// ownColour returns m's colr property of one of the given kinds, or nil.
func (m *Image) ownColour(kinds ...string) []byte {
	for _, a := range m.properties {
		if a.name == "colr" && slices.Contains(kinds, string(a.body[:4])) {
			return a.body
		}
	}
	return nil
}

// inherited returns what find gives for m or, failing that, for its first input.
func (m *Image) inherited(find func(*Image) []byte) []byte {
	if found := find(m); found != nil || len(m.Inputs) == 0 {
		return found
	}
	return m.Inputs[0].inherited(find)
}

// Profile returns the ICC profile that describes the image's colours, or nil for sRGB.
func (m *Image) Profile() []byte {
	if embedded := m.inherited(func(m *Image) []byte { return m.ownColour("prof", "rICC") }); embedded != nil {
		return embedded[4:]
	}
	codes := &fields{rest: m.inherited(func(m *Image) []byte { return m.ownColour("nclx") })}
	light := &fields{rest: m.inherited(func(m *Image) []byte { return m.property("clli") })}
	codes.int(4)
	return icc.FromCICP(codes.int(2), codes.int(2), light.int(2))
}

// readTransforms fills in Transforms, which apply in the order of their properties.
func (m *Image) readTransforms() bool {
	for _, a := range m.properties {
		var t Transform
		switch a.name {
		case "irot": // quarter turns anticlockwise
			t.Orientation = [4]int{1, 8, 3, 6}[a.body[0]&3]
		case "imir": // top with bottom, or left with right
			t.Orientation = [2]int{4, 2}[a.body[0]&1]
		case "clap":
			if t.Crop = cleanAperture(a.body, m.Shown()); t.Crop.Empty() {
				return false
			}
		default:
			continue
		}
		m.Transforms = append(m.Transforms, t)
	}
	return true
}

// cleanAperture reads a crop, given as fractions: its size, and its centre's offset from the picture's.
func cleanAperture(body []byte, size image.Point) image.Rectangle {
	f := &fields{rest: body}
	var v [4]float64
	for i := range v {
		v[i] = float64(int32(f.uint64(4))) / float64(max(f.uint64(4), 1))
	}
	corner := image.Pt(int(math.Floor(v[2]+(float64(size.X)-v[0])/2)), int(math.Floor(v[3]+(float64(size.Y)-v[1])/2)))
	crop := image.Rectangle{Min: corner, Max: corner.Add(image.Pt(int(math.Round(v[0])), int(math.Round(v[1]))))}
	return crop.Intersect(image.Rectangle{Max: size})
}
