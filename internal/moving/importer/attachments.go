package importer

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/moving/archive"
)

// Problem is an attachment that was left out.
type Problem struct {
	// Message counts from 1, in the file's order.
	Message int      `json:"message"`
	Time    api.Time `json:"time"`
	Name    string   `json:"name"`
	// Why is the server's refusal, or one of the importer's own.
	Why *api.Error `json:"why"`
}

// cameraFormats end the names of files that may say where they were taken. One
// of these that cannot be cleaned is left out, where any other goes as it is.
var cameraFormats = strings.Fields(`.jpg .jpeg .jpe .jfif .png .gif .webp .heic .heif .hif .avif .jxl .tif .tiff .dng .cr2 .cr3 .nef .arw .raf .orf .rw2
	.mp4 .mov .m4v .3gp .3g2 .webm .mkv .avi .mts .m2ts .wmv`)

// attach uploads a message's attachments. It returns their refs, and the text
// with a placeholder for each of the others.
func (im *importer) attach(ctx context.Context, m archive.Message) (refs []string, text string, err error) {
	if len(m.Attachments) == 0 || m.Deleted {
		return nil, m.Text, nil
	}
	var lines []string
	for _, a := range m.Attachments {
		upload, err := im.upload(ctx, a)
		if err == nil {
			refs, im.batch.refs = append(refs, upload.Ref), append(im.batch.refs, upload.Ref)
			im.batch.uploaded += upload.Bytes
			continue
		}
		why, refused := errors.AsType[*api.Error](err)
		if !refused || !ofTheFile(why) {
			return nil, "", err
		}
		name := archive.OneLine(a.Name)
		if len(im.Problems) < maxProblems {
			im.Problems = append(im.Problems, Problem{im.Messages, api.Time{Time: m.Time}, name, why})
		}
		if a.Path != "" {
			name += ": not imported"
		}
		lines = append(lines, "["+name+"]")
	}
	if m.Text != "" {
		lines = append(lines, m.Text)
	}
	return refs, strings.Join(lines, "\n"), nil
}

// ofTheFile tells a refusal that a placeholder answers from one that must stop
// the import, so that it can go on when the server is well again.
func ofTheFile(e *api.Error) bool {
	return slices.Contains([]api.Code{api.CodeInvalid, api.CodeTooLarge, api.CodeUnsupportedMedia, api.CodeQuotaExceeded}, e.Code) &&
		e.Reason != "disk_full" && e.Reason != "too_many_unsent"
}

func (im *importer) upload(ctx context.Context, a archive.Attachment) (upload api.Upload, err error) {
	file, found := im.Chat.Find(a)
	switch {
	case !found:
		return upload, api.Errorf(api.CodeInvalid, "It is not in the export.").Because("import_absent")
	case file.Size > im.allowance:
		return upload, api.Errorf(api.CodeTooLarge, "The ZIP file unpacks to too many times its size.").Because("import_inflated")
	}
	im.allowance -= file.Size
	content := file.Open()
	defer content.Close()
	isCameras := func(name string) bool { return slices.Contains(cameraFormats, strings.ToLower(path.Ext(name))) }
	if !a.Unchanged && (isCameras(a.Path) || isCameras(a.Name)) {
		upload, err = im.to.Upload(ctx, content)
	} else {
		upload, err = im.to.UploadFile(ctx, a.Name, content)
	}
	if content.Damaged() {
		return upload, api.Errorf(api.CodeInvalid, "It is damaged in the export, or cannot be read.").Because("import_unreadable")
	}
	if failure := content.Err(); failure != nil {
		return upload, failure
	}
	return upload, err
}
