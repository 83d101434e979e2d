// Colour conversion, a blur, and two image formats.
package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"

	"github.com/lucasb-eyer/go-colorful"

	"pinned/sample"
)

const side = 640

func blur(from *image.RGBA) *image.RGBA {
	to := image.NewRGBA(from.Rect)
	for y := 1; y < side-1; y++ {
		for x := 4; x < 4*(side-1); x++ {
			at := y*from.Stride + x
			around := int(from.Pix[at-4]) + int(from.Pix[at+4]) + int(from.Pix[at-from.Stride]) + int(from.Pix[at+from.Stride])
			to.Pix[at] = uint8((around + 4*int(from.Pix[at])) / 8)
		}
	}
	return to
}

func main() {
	picture := image.NewRGBA(image.Rect(0, 0, side, side))
	for y := range side {
		for x := range side {
			hue := colorful.Hcl(float64(x*360/side), 0.4, 0.2+0.6*float64(y)/side)
			picture.Set(x, y, hue.BlendLab(colorful.Color{R: float64(x^y) / 1024, G: 0.5}, 0.3).Clamped())
		}
	}
	var file bytes.Buffer
	for range 12 {
		file.Reset()
		sample.Check(jpeg.Encode(&file, blur(blur(picture)), nil))
		draw.Draw(picture, picture.Rect, sample.Must(jpeg.Decode(&file)), image.Point{}, draw.Src)
	}
	file.Reset()
	sample.Check(png.Encode(&file, picture))
	fmt.Println(crc32.ChecksumIEEE(sample.Must(png.Decode(&file)).(*image.RGBA).Pix))
}
