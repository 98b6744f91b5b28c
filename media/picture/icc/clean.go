// Package icc owns colour profiles: cleaning one that came with a picture,
// making one for a picture that names its colours in another way, and
// converting CMYK to sRGB.
package icc

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
)

// MaxSize is the largest profile that is kept. Press profiles reach about 3 MiB.
const MaxSize = 8 << 20

// The colour spaces of a profile's device side.
const (
	RGB  = "RGB "
	Gray = "GRAY"
	CMYK = "CMYK"
)

const (
	headerSize = 128
	entrySize  = 12
)

// published holds the SHA-256 of profiles that their makers put, byte for byte,
// into everybody's pictures. They say nothing about a sender, and other software
// recognises them by checksum, so they are left alone.
var published = []string{
	"2b3aa1645779a9e634744faf9b01e9102b0c9b88fd6deced7934df86b949af7e", // sRGB, HP 1998
	"33c34ecfeb998459e0075ba26a0f1ea5042e20e2419c5962e495eba3208576f2", // sRGB, Google 2016
	"e468e89239fc0493d5e8fb9b014e91b210c6caa73c81edf04c3d21a734f377cc", // Display P3, Apple 2017
	"20789fdbea9835251a4f0796c8bf45cbd964896044886540da21ffc7457af0ab", // Display P3, Apple 2022
	"5471f6ff8472d04ed07e5c246a197c97ab7da334754b95ea71b9af4e55b691ed", // Display P3, Google 2023
	"4855b8fabb96bdc6495d45d089bb8c8efb1ae18389e0dc9e75a5f701a9c0b662", // SWOP v2, Adobe 2000
}

// commonNames are the only descriptions that a rewritten profile can have.
// One that contains another comes first.
var commonNames = []string{
	"sRGB IEC61966-2.1", "sRGB built-in", "Display P3", "DCI-P3", "Adobe RGB (1998)", "ProPhoto RGB", "Rec. 2020",
	"U.S. Web Coated (SWOP) v2", "FOGRA39", "Japan Color 2001 Coated", "Gray Gamma 2.2", "Dot Gain 20%",
	"XYB_Per", "uGry", "sP3C", "sRGB",
}

const unnamed = "Colour profile"

// colourTags are the tags that a colour engine reads.
var colourTags = []string{
	"wtpt", "bkpt", "chad", "cicp", "rXYZ", "gXYZ", "bXYZ", "rTRC", "gTRC", "bTRC", "kTRC",
	"A2B0", "A2B1", "A2B2", "B2A0", "B2A1", "B2A2",
}

// Space returns the colour space of a profile from Clean, or "" for nil.
func Space(profile []byte) string {
	if profile == nil {
		return ""
	}
	return string(profile[16:20])
}

// Clean returns a profile with the same colours and none of the sender's text,
// dates or device names, which a calibrated screen's profile carries into every
// screenshot. It returns nil for a profile too broken to use.
func Clean(profile []byte) []byte {
	tags := readTags(profile)
	if tags == nil {
		return nil
	}
	if sum := sha256.Sum256(profile); slices.Contains(published, hex.EncodeToString(sum[:])) {
		return profile
	}
	var kept []tag
	room := 3 * MaxSize // tags may overlap, as the three intents often do
	for _, name := range colourTags {
		if data := trim(tags[name]); data != nil && room >= 0 {
			kept = append(kept, tag{name, data})
			room -= len(data)
		}
	}
	if len(kept) == 0 || room < 0 {
		return nil
	}
	cleaned := write(header{
		version: profile[8], class: string(profile[12:16]), space: Space(profile),
		connection: string(profile[20:24]), intent: profile[67] & 3,
	}, commonName(tags["desc"]), kept)
	if len(cleaned) > MaxSize {
		return nil
	}
	return cleaned
}

// readTags returns the tags of a profile that can describe a picture, or nil.
func readTags(profile []byte) map[string][]byte {
	if len(profile) < headerSize+4 || len(profile) > MaxSize || string(profile[36:40]) != "acsp" ||
		!slices.Contains([]string{"mntr", "scnr", "prtr", "spac"}, string(profile[12:16])) ||
		!slices.Contains([]string{RGB, Gray, CMYK}, Space(profile)) ||
		!slices.Contains([]string{"XYZ ", "Lab "}, string(profile[20:24])) {
		return nil
	}
	const maxTags = 200
	count, table := binary.BigEndian.Uint32(profile[headerSize:]), profile[headerSize+4:]
	if count > maxTags || int(count)*entrySize > len(table) {
		return nil
	}
	tags := map[string][]byte{}
	for entry := range slices.Chunk(table[:count*entrySize], entrySize) {
		offset, size := int64(binary.BigEndian.Uint32(entry[4:])), int64(binary.BigEndian.Uint32(entry[8:]))
		if offset+size <= int64(len(profile)) {
			tags[string(entry[:4])] = profile[offset : offset+size]
		}
	}
	return tags
}

// trim cuts a tag to the size that its type implies. It returns nil for a type that holds no colour data.
func trim(data []byte) []byte {
	if len(data) < 12 {
		return nil
	}
	var size int64
	switch string(data[:4]) {
	case "cicp":
		size = 12
	case "XYZ ":
		size = 20
	case "sf32":
		size = 44
	case "curv":
		size = 12 + 2*int64(binary.BigEndian.Uint32(data[8:]))
	case "para":
		parameters := []int64{1, 3, 4, 5, 7}
		size = 12 + 4*parameters[min(int(data[9]), len(parameters)-1)]
	case "mft1", "mft2", "mAB ", "mBA ":
		size = int64(len(data))
	}
	if size == 0 || size > int64(len(data)) {
		return nil
	}
	return slices.Concat(data[:4], make([]byte, 4), data[8:size])
}

func commonName(description []byte) string {
	for _, name := range commonNames {
		if bytes.Contains(description, []byte(name)) || bytes.Contains(description, wide(name)) {
			return name
		}
	}
	return unnamed
}
