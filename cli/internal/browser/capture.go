package browser

import (
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/draw"
	"math"
	"slices"

	"chrome-use/cli/internal/picture"
	"chrome-use/internal/fault"
	"chrome-use/refs"
)

// tilePixels is under the largest texture that a GPU is sure to have. A taller picture repeats or is blank.
const tilePixels = 8192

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

// Shot says what to take a picture of. With nothing set, it is the viewport.
type Shot struct {
	Element *Element
	Full    bool
	// Clip is a part of the viewport, or with Full of the page.
	Clip *Box
	// Format is png or jpeg.
	Format  string
	Quality int
	// Annotate labels each control with its ref.
	Annotate bool
	// Max limits the longer side, in pixels.
	Max int
}

// Picture is a screenshot, and the controls that are labelled in it.
type Picture struct {
	Data   []byte
	Labels []refs.Node
}

// Capture takes a picture.
func (t *Tab) Capture(ctx context.Context, shot Shot) (p Picture, err error) {
	t.driver.Announce("")
	area, view, err := t.frameShot(ctx, shot)
	if err != nil {
		return p, err
	}
	pixels := area.Width * area.Height * view.Ratio * view.Ratio
	if pixels > picture.MostPixels {
		return p, fault.New(fault.Usage, "the picture would have %.0f million pixels, and the limit is %.0f million", pixels/1e6, picture.MostPixels/1e6).
			Try("take one element, or scroll and take the viewport")
	}
	var img *image.RGBA
	switch edited := shot.Annotate || shot.Max > 0; {
	case area.Height*view.Ratio > tilePixels:
		img, err = t.captureTiles(ctx, area, view)
	case edited:
		if p.Data, err = t.captureArea(ctx, Shot{Format: "png"}, area, view); err == nil {
			img, err = picture.Decode(p.Data)
		}
	default:
		// Only a very small file can be one colour, so the rest need no decoding.
		if p.Data, err = t.captureArea(ctx, shot, area, view); err == nil && float64(len(p.Data)) < pixels/flatShare+1000 && !picture.RowsDiffer(p.Data) {
			if img, err := picture.Decode(p.Data); err == nil {
				t.warnIfFlat(ctx, img, area, view)
			}
		}
		return p, err
	}
	if err != nil {
		return p, err
	}
	t.warnIfFlat(ctx, img, area, view)
	if img = picture.Shrink(img, shot.Max); shot.Annotate {
		if p.Labels, err = t.annotate(ctx, img, area, view); err != nil {
			return p, err
		}
	}
	p.Data, err = picture.Encode(img, shot.Format, shot.Quality)
	return p, err
}

// flatShare is how many pixels of one colour go into a byte of a PNG or a JPEG, at the least.
const flatShare = 50

// frameShot returns the part of the page that the picture is of.
func (t *Tab) frameShot(ctx context.Context, shot Shot) (area Box, view viewport, err error) {
	if shot.Element != nil {
		if err := shot.Element.whenReady(ctx, func() error { return shot.Element.call(ctx, "reveal", nil, nil) }); err != nil {
			return area, view, err
		}
	}
	if view, err = t.main().viewport(ctx); err != nil {
		return area, view, err
	}
	if area = view.Box; shot.Full {
		area = Box{0, 0, view.PageWidth, view.PageHeight}
	}
	if shot.Element != nil {
		area, err = shot.Element.Box(ctx)
		area = Box{math.Round(area.X + view.X), math.Round(area.Y + view.Y), math.Ceil(area.Width), math.Ceil(area.Height)}
	} else if c := shot.Clip; c != nil {
		if area = (Box{area.X + c.X, area.Y + c.Y, min(c.Width, area.Width-c.X), min(c.Height, area.Height-c.Y)}); area.Width < 1 || area.Height < 1 {
			err = fault.New(fault.Usage, "--clip lies outside the picture").Try("it counts CSS pixels from the viewport's corner, or with --full from the page's")
		}
	}
	return area, view, err
}

func (t *Tab) warnIfFlat(ctx context.Context, img *image.RGBA, area Box, view viewport) {
	var hasContent bool
	if picture.IsFlat(img) && t.main().call(ctx, "hasContent", Box{area.X - view.X, area.Y - view.Y, area.Width, area.Height}, &hasContent) == nil && hasContent {
		t.driver.Notice("the picture is one flat colour, but the page has content there; something may cover it, or it is not painted yet")
	}
}

// annotate labels the controls that are in the picture and can be seen.
func (t *Tab) annotate(ctx context.Context, img *image.RGBA, area Box, view viewport) (labelled []refs.Node, err error) {
	s, _, err := t.Snapshot(ctx, Walk{Whole: true}, nil)
	controls := slices.DeleteFunc(s.Nodes, func(n refs.Node) bool { return n.Ref == 0 || !n.Is(refs.Control) || s.Modal && !n.Is(refs.InModal) })
	scale := float64(img.Rect.Dx()) / area.Width
	for len(controls) > 0 && err == nil {
		doc, _ := t.driver.state.Refs.Find(controls[0].Ref)
		var ids []int
		for _, n := range controls {
			other, id := t.driver.state.Refs.Find(n.Ref)
			if other != doc {
				break
			}
			ids = append(ids, id)
		}
		var boxes []*Box
		f := t.frameAt(doc.Frame)
		err = f.call(ctx, "boxes", params{"ids": ids}, &boxes)
		for i, box := range boxes {
			if box == nil || err != nil {
				continue
			}
			*box, err = f.boxInPage(ctx, *box)
			x, y := box.X+view.X-area.X, box.Y+view.Y-area.Y
			if place := image.Rect(int(x*scale), int(y*scale), int((x+box.Width)*scale), int((y+box.Height)*scale)); place.Overlaps(img.Rect) {
				picture.Label(img, place, fmt.Sprint("e", controls[i].Ref), max(int(math.Round(scale)), 1))
				labelled = append(labelled, t.show(controls[i]))
			}
		}
		controls = controls[len(ids):]
	}
	if labelled == nil && err == nil {
		t.driver.Notice("no control can be seen in the picture; if the snapshot lists some, they are covered or out of view")
	}
	return labelled, err
}

func (t *Tab) captureArea(ctx context.Context, shot Shot, area Box, view viewport) ([]byte, error) {
	p := params{"format": shot.Format, "optimizeForSpeed": true}
	if shot.Format == "jpeg" {
		p["quality"] = shot.Quality
	}
	if area != view.Box {
		p["clip"] = params{"x": area.X, "y": area.Y, "width": area.Width, "height": area.Height, "scale": 1}
		p["captureBeyondViewport"] = area.X < view.X || area.Y < view.Y || area.X+area.Width > view.X+view.Width || area.Y+area.Height > view.Y+view.Height
	}
	reply, err := t.Call(ctx, "Page.captureScreenshot", p)
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(reply.Get("data").Str)
}

func (t *Tab) captureTiles(ctx context.Context, area Box, view viewport) (*image.RGBA, error) {
	whole := image.NewRGBA(image.Rect(0, 0, int(math.Round(area.Width*view.Ratio)), int(math.Round(area.Height*view.Ratio))))
	// A multiple of 4 falls on whole pixels at the usual ratios.
	step := math.Floor(tilePixels/view.Ratio/4) * 4
	for top := 0.0; top < area.Height; top += step {
		data, err := t.captureArea(ctx, Shot{Format: "png"}, Box{area.X, area.Y + top, area.Width, min(step, area.Height-top)}, view)
		if err != nil {
			return nil, err
		}
		tile, err := picture.Decode(data)
		if err != nil {
			return nil, err
		}
		draw.Draw(whole, tile.Bounds().Add(image.Pt(0, int(math.Round(top*view.Ratio)))), tile, image.Point{}, draw.Src)
	}
	return whole, nil
}
