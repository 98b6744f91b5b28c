package format

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/api"
)

type failing struct {
	Format
	err error
}

func (f failing) Clean(context.Context, *io.SectionReader, func(*Result) error) error { return f.err }

func TestOnlyWhatCanNeverBeCleanedIsKeptAsAFile(t *testing.T) {
	for cause, asFile := range map[error]bool{
		api.Errorf(api.CodeUnsupportedMedia, "damaged"): true,
		api.Errorf(api.CodeTooLarge, "too many pixels"): false,
		errors.New("the decoder was killed"):            false,
	} {
		kept := false
		err := orFile{failing{err: cause}, files{limit: 10}}.Clean(t.Context(), InMemory([]byte("photo")), func(*Result) error {
			kept = true
			return nil
		})
		assert.Equal(t, asFile, kept, cause)
		assert.Equal(t, !asFile, errors.Is(err, cause), cause)
	}
}
