package format

import (
	"bytes"
	"context"
	"io"

	"github.com/hagaki/hagaki/media/picture"
)

type pictures struct {
	processor *picture.Processor
	limit     int64
}

func (p pictures) Admit(size int64) error {
	return admit(size, p.limit, "A picture", "--max-upload", "picture_too_large")
}

func (p pictures) Clean(ctx context.Context, src *io.SectionReader, keep func(*Result) error) error {
	return p.processor.Process(ctx, src, src.Size(), func(made *picture.Result) error {
		result := &Result{Width: made.Width, Height: made.Height, Removed: made.Removed, Forms: []Form{formOf(Original, made.Original)}}
		for size, rendition := range map[string]picture.Rendition{Display: made.Display, Thumb: made.Thumb, Tiny: made.Tiny} {
			if rendition.Data != nil {
				result.Forms = append(result.Forms, formOf(size, rendition))
			}
		}
		if made.DisplayLater {
			result.Later = MakeDisplay
		}
		return keep(result)
	})
}

func (p pictures) Rework(ctx context.Context, task Task, original *io.SectionReader, keep func(Form) error) error {
	work, size := p.processor.Display, Display
	if task == Reclean {
		work, size = p.processor.Reclean, Original
	}
	return work(ctx, original, original.Size(), func(made picture.Rendition) error { return keep(formOf(size, made)) })
}

func formOf(size string, r picture.Rendition) Form {
	return FormOf(size, r.MediaType, InMemory(r.Data))
}

// AdmitPoster refuses a size that Poster does not take.
func (s *Set) AdmitPoster(size int64) error { return s.pictures.Admit(size) }

// Poster cleans a picture, and returns the sizes Thumb and Tiny of a video that it stands for.
func (s *Set) Poster(ctx context.Context, src *io.SectionReader) (forms []Form, err error) {
	err = s.pictures.processor.Process(ctx, src, src.Size(), func(made *picture.Result) error {
		for size, rendition := range map[string]picture.Rendition{Thumb: made.Thumb, Tiny: made.Tiny} {
			if rendition.Data == nil {
				rendition = made.Original
			}
			rendition.Data = bytes.Clone(rendition.Data)
			forms = append(forms, formOf(size, rendition))
		}
		return nil
	})
	return forms, err
}
