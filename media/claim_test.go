package media

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
)

func TestClaimKeepsOrderUpToTwenty(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var refs []string
		var want []api.Attachment
		for range 21 {
			refs = append(refs, f.upload("ana"))
			want = append(want, api.Attachment{Ref: refs[len(refs)-1], MediaType: "image/png", Width: 24, Height: 24})
		}
		_, err := f.claim("ana", "room", "m", refs...)
		require.ErrorIs(t, err, &api.Error{Code: api.CodeTooLarge})
		require.ErrorContains(t, err, "20 attachments")

		got, err := f.claim("ana", "room", "m", refs[:20]...)
		require.NoError(t, err)
		assert.Equal(t, want[:20], got)
	})
}

func TestARefusedClaimTakesNothing(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		expired := f.upload("ana")
		f.pass(unsentLife.Milliseconds())
		deleted := f.send("room", "deleted")
		f.release("deleted")
		good := f.upload("ana")

		for name, bad := range map[string]string{
			"unknown": "nothing", "empty": "", "another's": f.upload("ben"),
			"sent": f.send("room", "sent"), "expired, not yet swept": expired, "deleted": deleted,
		} {
			_, err := f.claim("ana", "room", "m", good, bad)
			require.ErrorIs(t, err, &api.Error{Code: api.CodeAttachmentUnavailable}, name)
			assert.Regexp(t, `^Attachment 2 of 2 .* Upload it again\.$`, err.Error(), name)
		}
		_, err := f.claim("ana", "room", "m", good, good)
		require.ErrorIs(t, err, &api.Error{Code: api.CodeInvalid})

		_, err = f.claim("ana", "room", "m", good)
		require.NoError(t, err)
	})
}

func TestOneOfManyRacingMessagesGetsTheImages(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		refs := []string{f.upload("ana"), f.upload("ana")}
		results := make([]error, 8)
		var racers, connected sync.WaitGroup
		connected.Add(len(results))
		for i := range results {
			racers.Go(func() {
				assert.NoError(t, f.db.Write(t.Context(), func(tx *db.Tx) error {
					if connected.Done(); tx.Postgres() { // SQLite lets in one writer at a time.
						connected.Wait()
					}
					_, results[i] = Claim(tx, "ana", "room", fmt.Sprint(i), []string{refs[i%2], refs[1-i%2]})
					return nil
				}))
			})
		}
		racers.Wait()
		refusals := slices.DeleteFunc(results, func(err error) bool { return err == nil })
		assert.Len(t, refusals, 7)
		for _, err := range refusals {
			assert.ErrorIs(t, err, &api.Error{Code: api.CodeAttachmentUnavailable})
		}
	})
}
