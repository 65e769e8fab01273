package browser

import (
	"bytes"
	"context"
	"encoding/base64"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math"

	"chrome-use/internal/fault"
)

const (
	// tilePixels is under the largest texture that a GPU is sure to have. A taller picture repeats or is blank.
	tilePixels = 8192
	// mostPixels keeps a picture within a few hundred megabytes of memory.
	mostPixels = 120e6
)

// Box is a rectangle in CSS pixels.
type Box struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// viewport is the part of a document that is in sight.
type viewport struct {
	Box
	PageWidth, PageHeight, Ratio float64
}

func (f *frame) viewport(ctx context.Context) (v viewport, err error) {
	err = f.call(ctx, "viewport", nil, &v)
	return v, err
}

// Box is where the element is in the page's viewport.
func (e *Element) Box(ctx context.Context) (Box, error) {
	var box Box
	if err := e.Ask(ctx, "box", &box); err != nil {
		return box, err
	}
	return e.frame.boxInPage(ctx, box)
}

func (f *frame) boxInPage(ctx context.Context, box Box) (Box, error) {
	if f.Parent == "" {
		return box, nil
	}
	from, err := f.toPage(ctx, Point{box.X, box.Y})
	if err != nil {
		return box, err
	}
	to, err := f.toPage(ctx, Point{box.X + box.Width, box.Y + box.Height})
	return Box{from.X, from.Y, to.X - from.X, to.Y - from.Y}, err
}

// Shot says what to take a picture of. With nothing set, it is the viewport as a PNG.
type Shot struct {
	Element *Element
	Full    bool
	// Format is png or jpeg.
	Format  string
	Quality int
}

// Capture takes a picture.
func (t *Tab) Capture(ctx context.Context, shot Shot) ([]byte, error) {
	t.driver.Announce("")
	if shot.Element != nil {
		if err := shot.Element.whenReady(ctx, func() error { return shot.Element.call(ctx, "reveal", nil, nil) }); err != nil {
			return nil, err
		}
	}
	view, err := t.main().viewport(ctx)
	if err != nil {
		return nil, err
	}
	area := view.Box
	switch {
	case shot.Element != nil:
		if area, err = shot.Element.Box(ctx); err != nil {
			return nil, err
		}
		area = Box{math.Round(area.X + view.X), math.Round(area.Y + view.Y), math.Ceil(area.Width), math.Ceil(area.Height)}
	case shot.Full:
		area = Box{0, 0, view.PageWidth, view.PageHeight}
	default:
		return t.captureArea(ctx, shot, nil, view)
	}
	if pixels := area.Width * area.Height * view.Ratio * view.Ratio; pixels > mostPixels {
		return nil, fault.New(fault.Usage, "the picture would have %.0f million pixels, and the limit is %.0f million", pixels/1e6, mostPixels/1e6).
			Try("take one element, or scroll and take the viewport")
	}
	if area.Height*view.Ratio <= tilePixels {
		return t.captureArea(ctx, shot, &area, view)
	}
	return t.captureTiles(ctx, shot, area, view)
}

func (t *Tab) captureArea(ctx context.Context, shot Shot, area *Box, view viewport) ([]byte, error) {
	p := params{"format": shot.Format, "optimizeForSpeed": true}
	if shot.Format == "jpeg" {
		p["quality"] = shot.Quality
	}
	if area != nil {
		p["clip"] = params{"x": area.X, "y": area.Y, "width": area.Width, "height": area.Height, "scale": 1}
		p["captureBeyondViewport"] = area.X < view.X || area.Y < view.Y || area.X+area.Width > view.X+view.Width || area.Y+area.Height > view.Y+view.Height
	}
	reply, err := t.Call(ctx, "Page.captureScreenshot", p)
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(reply.Get("data").Str)
}

func (t *Tab) captureTiles(ctx context.Context, shot Shot, area Box, view viewport) ([]byte, error) {
	whole := image.NewRGBA(image.Rect(0, 0, int(math.Round(area.Width*view.Ratio)), int(math.Round(area.Height*view.Ratio))))
	// A multiple of 4 falls on whole pixels at the usual ratios.
	step := math.Floor(tilePixels/view.Ratio/4) * 4
	for top := 0.0; top < area.Height; top += step {
		data, err := t.captureArea(ctx, Shot{Format: "png"}, &Box{area.X, area.Y + top, area.Width, min(step, area.Height-top)}, view)
		if err != nil {
			return nil, err
		}
		tile, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		draw.Draw(whole, tile.Bounds().Add(image.Pt(0, int(math.Round(top*view.Ratio)))), tile, image.Point{}, draw.Src)
	}
	var out bytes.Buffer
	var err error
	if shot.Format == "jpeg" {
		err = jpeg.Encode(&out, whole, &jpeg.Options{Quality: shot.Quality})
	} else {
		err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, whole)
	}
	return out.Bytes(), err
}
