// Package picture is what is done to a screenshot once Chrome has taken it: scaling, labels and comparison.
package picture

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"math"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

// MostPixels keeps a picture within a few hundred megabytes of memory.
const MostPixels = 120e6

var accent = image.NewUniform(color.RGBA{0xd6, 0x00, 0x4f, 0xff})

// Decode reads a PNG or a JPEG.
func Decode(data []byte) (*image.RGBA, error) {
	if size, _, err := image.DecodeConfig(bytes.NewReader(data)); err == nil && size.Width*size.Height > MostPixels {
		return nil, errors.New("it has over 120 million pixels")
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	if rgba, ok := img.(*image.RGBA); ok || err != nil {
		return rgba, err
	}
	rgba := image.NewRGBA(img.Bounds())
	draw.Draw(rgba, rgba.Rect, img, image.Point{}, draw.Src)
	return rgba, nil
}

// Encode writes a png or a jpeg.
func Encode(img image.Image, format string, quality int) (_ []byte, err error) {
	var out bytes.Buffer
	if format == "jpeg" {
		err = jpeg.Encode(&out, img, &jpeg.Options{Quality: quality})
	} else {
		err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img)
	}
	return out.Bytes(), err
}

// Shrink scales a picture down until its longer side is at most this long.
func Shrink(img *image.RGBA, most int) *image.RGBA {
	scale := float64(most) / float64(max(img.Rect.Dx(), img.Rect.Dy()))
	if most == 0 || scale >= 1 {
		return img
	}
	side := func(n int) int { return max(int(math.Round(float64(n)*scale)), 1) }
	small := image.NewRGBA(image.Rect(0, 0, side(img.Rect.Dx()), side(img.Rect.Dy())))
	draw.BiLinear.Scale(small, small.Rect, img, img.Rect, draw.Src, nil)
	return small
}

// IsFlat reports whether a picture is one colour.
func IsFlat(img *image.RGBA) bool { return bytes.Equal(img.Pix[4:], img.Pix[:len(img.Pix)-4]) }

// Label outlines a box, and writes a text above its corner, zoom times the usual size.
func Label(img *image.RGBA, box image.Rectangle, text string, zoom int) {
	outer := box.Inset(-zoom)
	for _, side := range []image.Rectangle{
		{outer.Min, image.Pt(outer.Max.X, box.Min.Y)}, {image.Pt(outer.Min.X, box.Max.Y), outer.Max},
		{outer.Min, image.Pt(box.Min.X, outer.Max.Y)}, {image.Pt(box.Max.X, outer.Min.Y), outer.Max},
	} {
		draw.Draw(img, side, accent, image.Point{}, draw.Src)
	}
	face := basicfont.Face7x13
	tag := image.NewRGBA(image.Rect(0, 0, face.Advance*len(text)+3, 12))
	draw.Draw(tag, tag.Rect, accent, image.Point{}, draw.Src)
	(&font.Drawer{Dst: tag, Src: image.White, Face: face, Dot: fixed.P(2, 10)}).DrawString(text)
	size := tag.Rect.Size().Mul(zoom)
	// At the right, since a field's own label is mostly above its left end.
	corner := image.Pt(max(min(outer.Max.X, img.Rect.Max.X)-size.X, 0), max(outer.Min.Y-size.Y, 0))
	draw.NearestNeighbor.Scale(img, image.Rectangle{corner, corner.Add(size)}, tag, tag.Rect, draw.Src, nil)
}

// Compare marks on a faded copy of now each pixel that is further from before than threshold,
// from 0 to 1. It counts them and gives the box around them. A pixel that only one has differs.
func Compare(before, now *image.RGBA, threshold float64) (marked *image.RGBA, count int, around image.Rectangle) {
	marked = image.NewRGBA(before.Rect.Union(now.Rect))
	for y := range marked.Rect.Dy() {
		for x := range marked.Rect.Dx() {
			a, b := before.RGBAAt(x, y), now.RGBAAt(x, y)
			apart := func(a, b uint8) uint8 { return max(a, b) - min(a, b) }
			if float64(max(apart(a.R, b.R), apart(a.G, b.G), apart(a.B, b.B), apart(a.A, b.A))) > threshold*255 {
				count, around = count+1, around.Union(image.Rect(x, y, x+1, y+1))
				marked.SetRGBA(x, y, color.RGBA{0xff, 0, 0, 0xff})
			} else {
				faded := uint8(191 + (int(b.R)+int(b.G)+int(b.B))/12)
				marked.SetRGBA(x, y, color.RGBA{faded, faded, faded, 0xff})
			}
		}
	}
	return marked, count, around
}

// RowsDiffer reports whether a PNG is plainly more than one colour, and stops reading as soon as it is.
// In one that is flat, every row after the first is stored as the same bytes.
func RowsDiffer(data []byte) bool {
	size, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil || size.ColorModel != color.RGBAModel && size.ColorModel != color.NRGBAModel {
		return false
	}
	var parts []io.Reader
	for rest := data[8:]; len(rest) > 12; {
		end := min(8+int(binary.BigEndian.Uint32(rest)), len(rest)-4)
		if string(rest[4:8]) == "IDAT" {
			parts = append(parts, bytes.NewReader(rest[8:end]))
		}
		rest = rest[end+4:]
	}
	rows, err := zlib.NewReader(io.MultiReader(parts...))
	width := 1 + size.Width*map[color.Model]int{color.RGBAModel: 3, color.NRGBAModel: 4}[size.ColorModel]
	row, above := make([]byte, width), make([]byte, width)
	for y := 0; err == nil; y++ {
		if _, err = io.ReadFull(rows, row); err == nil && y > 1 && row[0] == above[0] && !bytes.Equal(row, above) {
			return true
		}
		row, above = above, row
	}
	return false
}
