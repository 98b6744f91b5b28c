package container

import (
	"bytes"
	"context"
	"errors"

	"github.com/hagaki/hagaki/media/picture/jpegscale"
	"github.com/hagaki/hagaki/media/picture/meta"
	"github.com/hagaki/hagaki/media/picture/raster"
)

// ErrUndecodable stands for a decoder's own words, which can quote the file.
var ErrUndecodable = errors.New("is damaged or cut short: its picture data cannot be decoded")

// Trim ends each compressed stream of f where its decoder stops, and in good
// form. Clean cannot do that, since only decoding finds the place. The work
// grows with the pixels, so the caller checks its limits first. An error is
// ctx's, or reads like one of Clean's.
func (f *File) Trim(ctx context.Context) error {
	t := trimmer{File: f, ctx: ctx}
	var (
		trimmed []byte
		err     error
	)
	switch f.MediaType {
	case JPEG:
		_, err = f.DecodeJPEG(8)
		return err
	case PNG:
		trimmed, err = t.png()
	case GIF:
		trimmed, err = t.gif()
	case WebP:
		trimmed, err = t.webp()
	default:
		return nil // Clean has left only the units of one picture
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil || bytes.Equal(trimmed, f.Data) {
		return err
	}
	again, err := Clean(f.MediaType, trimmed)
	if err == nil {
		f.Data, f.Still, f.endsInFrame = again.Data, again.Still, false
	}
	return err
}

// DecodeJPEG does Trim's work on a JPEG, and returns the picture that this
// decoded, at 1/shrink of its size.
func (f *File) DecodeJPEG(shrink int) (raster.Picture, error) {
	decoded, err := jpegscale.Decode(f.Data, shrink)
	switch {
	case errors.Is(err, jpegscale.ErrTruncated):
		return raster.Picture{}, errTruncated
	case err != nil:
		return raster.Picture{}, ErrUndecodable
	}
	f.Data, f.Still = decoded.Trimmed, decoded.Trimmed
	f.Removed |= meta.Trailer(decoded.Spare)
	return decoded.Picture, nil
}

type trimmer struct {
	*File
	ctx context.Context
}
