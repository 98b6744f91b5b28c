package sketch

import (
	"fmt"
	"image"
	"image/color"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// StationMap is the plan of an invented station, with the way from the
// platform to the ticket gates marked.
func StationMap() (image.Image, error) {
	typeface, err := opentype.Parse(gobold.TTF)
	if err != nil {
		return nil, fmt.Errorf("read the map's font: %w", err)
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: 44, DPI: 72})
	if err != nil {
		return nil, fmt.Errorf("size the map's font: %w", err)
	}
	var (
		paper, ink, white = rgb(0xf4efe4), rgb(0x26344a), rgb(0xffffff)
		wall, red, yellow = rgb(0xd5cdbb), rgb(0xd8452f), rgb(0xf7cf47)
	)
	c := newCanvas(1600, 900)
	label := func(text string, centre point, shade color.Color) {
		pen := font.Drawer{Dst: c.RGBA, Src: image.NewUniform(shade), Face: face}
		pen.Dot = fixed.P(int(centre.x)-pen.MeasureString(text).Round()/2, int(centre.y)+16)
		pen.DrawString(text)
	}
	sign := func(text string, x, y, width, height float64, fill, shade color.Color) {
		c.box(fill, x, y, width, height, 18)
		label(text, point{x + width/2, y + height/2}, shade)
	}

	c.gradient(0, 900, paper, paper)
	for _, y := range []float64{62, 232} {
		for x := 8.0; x < 1600; x += 40 {
			c.box(wall, x, y-12, 12, 56, 3)
		}
		c.box(rgb(0x8b93a1), 0, y, 1600, 6, 0)
		c.box(rgb(0x8b93a1), 0, y+26, 1600, 6, 0)
	}
	sign("1  Lake Line", 120, 120, 670, 86, rgb(0x2f7fb5), white)
	sign("2  Hill Line", 810, 120, 670, 86, rgb(0x3c9467), white)

	c.box(wall, 114, 324, 1372, 452, 40)
	c.box(white, 120, 330, 1360, 440, 34)
	c.box(wall, 274, 206, 132, 130, 0)
	c.box(white, 280, 206, 120, 140, 0)
	for y := 222.0; y < 330; y += 20 {
		c.box(wall, 280, y, 120, 4, 0)
	}
	sign("Café", 160, 620, 250, 110, rgb(0xf6dfc6), ink)
	sign("Lockers", 440, 620, 260, 110, rgb(0xdde9f4), ink)
	sign("Tickets", 1180, 370, 260, 110, rgb(0xdcefdf), ink)
	for y := 350.0; y < 760; y += 74 {
		c.box(ink, 790, y, 110, 26, 13)
	}
	sign("South Exit", 1090, 736, 330, 84, yellow, ink)
	label("Sample Station", point{290, 836}, ink)

	for _, leg := range [][2]point{{{340, 232}, {340, 548}}, {{340, 548}, {1010, 548}}} {
		from, to := leg[0], leg[1]
		dots := math.Round(math.Hypot(to.x-from.x, to.y-from.y) / 40)
		for i := 0.0; i < dots; i++ {
			c.disc(red, point{from.x + (to.x-from.x)*i/dots, from.y + (to.y-from.y)*i/dots}, 10)
		}
	}
	c.disc(faded(red, 0.16), point{1030, 548}, 74)
	c.polygon(red, point{1030, 552}, point{986, 476}, point{1074, 476})
	c.disc(red, point{1030, 450}, 51)
	c.disc(white, point{1030, 450}, 20)
	label("Meet here", point{1236, 556}, red)
	return c.RGBA, nil
}
