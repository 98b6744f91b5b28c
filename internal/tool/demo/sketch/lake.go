package sketch

import (
	"image"
	"image/color"
	"math"
)

// Hour chooses a lake picture's light and point of view.
type Hour int

// The hours at which the lake can be drawn.
const (
	Morning Hour = iota
	Sunset
	Night
)

// Hours is how many there are.
const Hours = 3

type scene struct {
	zenith, horizon, light, land color.NRGBA
	sun                          point
	peak, boat                   float64
	stars                        int
}

const (
	lakeWidth, lakeHeight = 1200, 900
	shore                 = 610
)

func (h Hour) scene() scene {
	return [...]scene{
		Morning: {rgb(0x4f9fdc), rgb(0xe6f4f1), rgb(0xfffbe6), rgb(0x1d5a55), point{930, 190}, 470, 820, 0},
		Sunset:  {rgb(0x5b4a9b), rgb(0xffb877), rgb(0xfff0c2), rgb(0x35244f), point{330, 400}, 740, 520, 0},
		Night:   {rgb(0x0b1435), rgb(0x41639f), rgb(0xf6f2dc), rgb(0x0a1228), point{860, 170}, 540, 330, 140},
	}[h]
}

// Lake is a mountain behind a lake, with a sailing boat.
func Lake(hour Hour) image.Image {
	s := hour.scene()
	c := newCanvas(lakeWidth, lakeHeight)

	c.gradient(0, shore, s.zenith, s.horizon)
	for i := range s.stars {
		c.disc(faded(s.light, 0.3+0.7*scatter(i, 3)), point{lakeWidth * scatter(i, 1), 460 * scatter(i, 2)}, 1+2*scatter(i, 4))
	}
	for _, halo := range []float64{150, 105} {
		c.disc(faded(s.light, 0.14), s.sun, halo)
	}
	c.disc(s.light, s.sun, 66)

	s.mountain(c)
	for depth, share := range []float64{0.62, 0.85} {
		ridge := []point{{lakeWidth, shore}, {0, shore}}
		for x := 0.0; x <= lakeWidth; x += 6 {
			phase := s.peak + float64(depth)*2.4
			ridge = append(ridge, point{x, 530 + 42*float64(depth) + 24*math.Sin(x/150+phase) + 9*math.Sin(x/53+phase)})
		}
		c.polygon(mix(s.horizon, s.land, share), ridge...)
	}

	c.gradient(shore, lakeHeight, mix(s.horizon, s.zenith, 0.3), mix(s.zenith, s.land, 0.5))
	for i := range 15 {
		width := 50 + 130*scatter(i, 5)
		c.box(faded(s.light, 0.6-0.035*float64(i)), s.sun.x-width/2+50*(scatter(i, 6)-0.5), shore+14+18*float64(i), width, 6, 3)
		c.box(faded(s.light, 0.12), lakeWidth*scatter(i, 7), shore+20+260*scatter(i, 8), width, 4, 2)
	}
	c.polygon(s.land, point{s.boat - 70, 760}, point{s.boat + 74, 760}, point{s.boat + 48, 786}, point{s.boat - 50, 786})
	c.polygon(s.light, point{s.boat + 4, 620}, point{s.boat + 70, 750}, point{s.boat + 4, 750})
	c.polygon(rgb(0xd8452f), point{s.boat - 4, 650}, point{s.boat - 4, 750}, point{s.boat - 58, 750})
	return c.RGBA
}

func (s scene) mountain(c canvas) {
	const summit, crater, snowLine = 230.0, 42.0, 96.0
	// slope runs down both sides to the given depth below the summit, left foot first.
	slope := func(depth float64) (outline []point) {
		for d := -depth; d <= depth; d++ {
			drop := math.Abs(d)
			outline = append(outline, point{s.peak + math.Copysign(crater+0.8*drop+drop*drop/420, d), summit + drop})
		}
		return outline
	}
	c.polygon(mix(mix(s.zenith, s.horizon, 0.25), s.land, 0.4), slope(shore-summit)...)
	snow := slope(snowLine)
	left, right := snow[0].x, snow[len(snow)-1].x
	for i := 1; i < 10; i++ {
		snow = append(snow, point{right + (left-right)*float64(i)/10, summit + snowLine - 8 + float64(i%2)*(16+30*scatter(i, 9))})
	}
	c.polygon(mix(s.light, s.horizon, 0.25), snow...)
}

// scatter looks random in [0, 1), and is the same at every run.
func scatter(index, axis int) float64 {
	_, fraction := math.Modf(math.Abs(math.Sin(float64(index)*12.9898+float64(axis)*78.233)) * 43758.5453)
	return fraction
}
