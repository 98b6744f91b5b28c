package picture

import (
	"context"
	"image"

	"github.com/disintegration/imaging"

	"github.com/hagaki/hagaki/media/picture/heif"
	"github.com/hagaki/hagaki/media/picture/raster"
)

// decodeHEIF returns the picture upright, at the given size. Its tiles are
// shrunk a row at a time, so it never exists at full size.
func (j *job) decodeHEIF(ctx context.Context, size image.Point) (image.Image, error) {
	if j.HEIF.Alpha == nil {
		colour, err := j.assemble(ctx, j.HEIF.Colour, size)
		if err != nil {
			return nil, err
		}
		return colour.Image(), nil
	}
	// Planes are shrunk apart, which lets the colour under clear pixels seep into
	// edges. So the last halving of a thumbnail is left to a filter that weighs by alpha.
	joined := size
	if twice := fit(j.Upright(), 2*thumbSide); pixels(twice) > pixels(size) {
		joined = twice
	}
	alpha, err := j.assemble(ctx, j.HEIF.Alpha, joined)
	if err != nil {
		return nil, err
	}
	opacity := alpha.Planes[0]
	colour, err := j.assemble(ctx, j.HEIF.Colour, joined)
	if err != nil {
		return nil, err
	}
	picture := withAlpha(colour.Image(), opacity)
	if j.HEIF.Premultiplied() {
		for i, v := range picture.Pix {
			picture.Pix[i] = min(v, picture.Pix[i|3]) // lossy coding can leave a colour above its alpha
		}
		picture = imaging.Clone((*image.RGBA)(picture))
	}
	return resize(picture, size, raster.Turn{}), nil
}

func (j *job) assemble(ctx context.Context, l *heif.Layout, size image.Point) (raster.Picture, error) {
	m := &mosaic{Layout: l, size: l.Turn.Size(size)}
	var err error
	if j.ffmpeg != nil {
		err = j.ffmpegTiles(ctx, l, m.add)
	} else {
		err = builtInTiles(l, m.add)
	}
	if err != nil {
		return raster.Picture{}, err
	}
	picture := raster.Picture{Colour: m.colour}
	for _, scaler := range m.scalers {
		picture.Planes = append(picture.Planes, scaler.Result)
	}
	if j.ffmpeg != nil || l.AsCoded() {
		coding, _ := l.Coding()
		picture.Recode(coding)
	}
	picture.Turn(l.Turn)
	return picture, nil
}

// mosaic gathers tiles into rows, and feeds those to a scaler for each plane.
type mosaic struct {
	*heif.Layout
	size image.Point // of the result, before it is turned

	placed  int
	colour  raster.Colour
	bands   []raster.Plane // a row of tiles
	scalers []*raster.Scaler
}

// add takes the next tile. All are of TileSize, and have planes like the first's.
func (m *mosaic) add(tile raster.Picture) {
	if m.placed == 0 {
		m.begin(tile)
	}
	column := m.placed % m.Columns
	m.placed++
	for i, plane := range tile.Planes {
		size, band := plane.Size(), m.bands[i]
		for y := range size.Y {
			if m.Columns == 1 {
				m.scalers[i].Push(plane.Row(y))
				continue
			}
			row := band.Row(y)
			if copy(row[column*size.X:], plane.Row(y)); column == m.Columns-1 {
				m.scalers[i].Push(row)
			}
		}
	}
}

func (m *mosaic) begin(first raster.Picture) {
	m.colour, m.bands = first.Colour, make([]raster.Plane, len(first.Planes))
	for i, plane := range first.Planes {
		across, down := plane.Right/float64(m.TileSize.X), plane.Bottom/float64(m.TileSize.Y)
		m.scalers = append(m.scalers, raster.NewScaler(raster.Window{
			Left: across * float64(m.Part.Min.X), Right: across * float64(m.Part.Max.X),
			Top: down * float64(m.Part.Min.Y), Bottom: down * float64(m.Part.Max.Y),
		}, m.colour.PlaneSize(i, m.size)))
		if m.Columns > 1 {
			m.bands[i] = raster.NewPlane(image.Pt(m.Columns*plane.Size().X, plane.Size().Y))
		}
	}
}

func (j *job) heifMemory() int64 {
	var most int64
	for _, l := range []*heif.Layout{j.HEIF.Colour, j.HEIF.Alpha} {
		if l == nil {
			continue
		}
		decoder := builtInMemory(l)
		if j.ffmpeg != nil {
			decoder = ffmpegMemory(l)
		}
		if l.Columns > 1 {
			decoder += 3 * int64(l.Columns) * pixels(l.TileSize) // the bands
		}
		most = max(most, decoder)
	}
	return most
}
