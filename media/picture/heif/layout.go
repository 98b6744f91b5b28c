package heif

import (
	"errors"
	"image"

	"github.com/hagaki/hagaki/media/picture/raster"
)

// Layout is a tree of images made flat: compressed tiles of one size, side by
// side, of which a part is shown and then turned.
type Layout struct {
	Tiles    []*Image // row by row
	Columns  int
	TileSize image.Point
	Part     image.Rectangle
	Turn     raster.Turn
	// Plain means that the tiles can be decoded as the frames of one video, each
	// of TileSize, in a Coding that raster knows.
	Plain bool

	whole image.Point // the size that Part was cut from
	nclx  []byte
}

var errIntricate = errors.New("is put together from parts that are themselves turned, cropped or in tiles")

// Shown returns the size in which the picture is shown.
func (l *Layout) Shown() image.Point { return l.Turn.Size(l.Part.Size()) }

// layOut returns m's colour, and its alpha or nil, before m's own transforms.
func layOut(m *Image) (colour, alpha *Layout, err error) {
	switch m.Kind {
	case Identity:
		colour, alpha, err = layOutShown(m.Inputs[0])
	case Grid:
		colour, alpha, err = layOutGrid(m)
	default:
		colour = &Layout{Tiles: []*Image{m}, Columns: 1, TileSize: m.Size, Part: image.Rectangle{Max: m.Size}, whole: m.Size}
	}
	if err != nil {
		return nil, nil, err
	}
	if colour.nclx == nil {
		colour.nclx = m.ownColour("nclx")
	}
	if m.Alpha != nil {
		alpha, _, err = layOut(m.Alpha)
	}
	return colour, alpha, err
}

func layOutShown(m *Image) (colour, alpha *Layout, err error) {
	if colour, alpha, err = layOut(m); err != nil {
		return nil, nil, err
	}
	for _, t := range m.Transforms {
		if alpha != nil {
			alpha.apply(t, colour.Shown())
		}
		colour.apply(t, colour.Shown())
	}
	return colour, alpha, nil
}

// apply makes a transform that was given for a picture of some size, which an alpha need not have.
func (l *Layout) apply(t Transform, size image.Point) {
	if t.Crop.Empty() {
		l.Turn = l.Turn.Then(raster.Orientation(t.Orientation))
		return
	}
	shown := l.Shown()
	scale := func(v, own, given, roundUp int) int {
		return int((int64(v)*int64(own) + int64(roundUp)) / int64(given))
	}
	crop := image.Rect(
		scale(t.Crop.Min.X, shown.X, size.X, 0), scale(t.Crop.Min.Y, shown.Y, size.Y, 0),
		scale(t.Crop.Max.X, shown.X, size.X, size.X-1), scale(t.Crop.Max.Y, shown.Y, size.Y, size.Y-1))
	l.Part = l.Turn.Undo(crop, shown).Add(l.Part.Min)
}

// layOutGrid also gathers the tiles' alphas, where each has its own.
func layOutGrid(m *Image) (colour, alpha *Layout, err error) {
	var colours, alphas []*Layout
	for _, input := range m.Inputs {
		if colour, alpha, err = layOutShown(input); err != nil {
			return nil, nil, err
		}
		if colours = append(colours, colour); alpha != nil {
			alphas = append(alphas, alpha)
		}
	}
	if colour, err = join(colours, m); err != nil || len(alphas) < len(colours) {
		return colour, nil, err
	}
	alpha, err = join(alphas, m)
	return colour, alpha, err
}

func join(tiles []*Layout, grid *Image) (*Layout, error) {
	size := tiles[0].Shown()
	l := &Layout{Columns: grid.Columns, TileSize: size, Part: image.Rectangle{Max: grid.Size}, whole: grid.Size, nclx: tiles[0].nclx}
	for _, tile := range tiles {
		if len(tile.Tiles) > 1 || tile.Turn != (raster.Turn{}) || tile.Part.Min != (image.Point{}) {
			return nil, errIntricate
		}
		if tile.Shown() != size {
			return nil, ErrMalformed
		}
		l.Tiles = append(l.Tiles, tile.Tiles[0])
	}
	if covered := l.covered(); covered.X < grid.Size.X || covered.Y < grid.Size.Y {
		return nil, ErrMalformed
	}
	return l, nil
}

// covered returns the size of all the tiles together.
func (l *Layout) covered() image.Point {
	return image.Pt(l.Columns*l.TileSize.X, len(l.Tiles)/l.Columns*l.TileSize.Y)
}

// Hides reports whether the file holds pixels that are not shown, other than
// the padding that codecs and grids add at the right and the bottom.
func (l *Layout) Hides() bool {
	// Encoders round a side up to whole blocks, and HEVC's to at least 64. Centring a crop can be out by one.
	block, least := 16, 0
	if l.Tiles[0].Kind == HEVC {
		least = 64
	}
	padded := func(shown, stored image.Point) bool {
		roundUp := func(side int) int { return max((side+block-1)/block*block, least) }
		return stored.X <= roundUp(shown.X) && stored.Y <= roundUp(shown.Y)
	}
	if l.Part.Min.X > 1 || l.Part.Min.Y > 1 || !padded(l.Part.Max, l.whole) {
		return true
	}
	// A grid's last tiles stick out by less than a tile. A lone tile does so only if it is of a phone's size.
	const phoneTile = 512
	covered := l.covered()
	sticksOut := func(whole, covered, tile int) bool {
		return covered-whole >= tile || covered == tile && tile > phoneTile && covered-whole >= block
	}
	if sticksOut(l.whole.X, covered.X, l.TileSize.X) || sticksOut(l.whole.Y, covered.Y, l.TileSize.Y) {
		return true
	}
	block = 32 // inside the stream, phones' encoders pad further
	for _, tile := range l.Tiles {
		if !padded(l.TileSize, tile.Stream.Coded) {
			return true
		}
	}
	return false
}

// Coding returns how the tiles' samples stand for colours, if the file says so.
func (l *Layout) Coding() (coding raster.Coding, stated bool) {
	if l.nclx == nil {
		stream := l.Tiles[0].Stream
		return stream.Coding, stream.CodingKnown
	}
	f := &fields{rest: l.nclx}
	f.bytes(8) // the kind, the primaries and the transfer
	return raster.Coding{Matrix: f.int(2), FullRange: f.int(1)&0x80 != 0}, true
}
