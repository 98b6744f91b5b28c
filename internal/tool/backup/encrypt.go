package backup

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"filippo.io/age"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ageMagic starts every encrypted file.
const ageMagic = "age-encryption.org/"

// recipients are the public keys that a backup is encrypted to, if any.
type recipients struct {
	keys []age.Recipient
	// seal is the same for the same keys, and empty for none.
	seal string
}

func parseRecipients(given []string) (r recipients, err error) {
	var texts []string
	for _, text := range given {
		// The refusal does not repeat the text, which may be a private key.
		keys, err := age.ParseRecipients(strings.NewReader(strings.TrimSpace(text)))
		if err != nil {
			return r, errors.New(`--encrypt-to takes a public key of age, which starts with age1; "age-keygen -y KEY_FILE" prints it`)
		}
		r.keys, texts = append(r.keys, keys...), append(texts, strings.TrimSpace(text))
	}
	if slices.Sort(texts); len(texts) > 0 {
		r.seal = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(slices.Compact(texts), "\n"))))
	}
	return r, nil
}

// through gives write a way to out, which encrypts if there are keys.
func (r recipients) through(out io.Writer, write func(io.Writer) error) error {
	if len(r.keys) == 0 {
		return write(out)
	}
	sealed, err := age.Encrypt(out, r.keys...)
	if err != nil {
		return err
	}
	if err := write(sealed); err != nil {
		return err
	}
	return sealed.Close()
}

func (s Source) identities() ([]age.Identity, error) {
	if s.Identity == "" {
		return nil, nil
	}
	if strings.HasPrefix(s.Identity, "AGE-SECRET-KEY-") {
		return nil, errors.New("--identity takes the name of a file that holds the key, and not the key itself")
	}
	file, err := os.Open(s.Identity)
	if err != nil {
		return nil, fmt.Errorf("--identity: %w", err)
	}
	defer file.Close()
	keys, err := age.ParseIdentities(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("--identity: %s holds no private key as age-keygen writes it, on a line that starts with AGE-SECRET-KEY-", s.Identity)
	}
	return keys, nil
}

var (
	errNoIdentity    = errors.New("the backup is encrypted; give --identity the file with its private key")
	errWrongIdentity = errors.New("the backup is encrypted to another key than the one in --identity")
)

// decrypted returns a file's content, which it decrypts as it is read if it is encrypted.
func decrypted(file *os.File, keys []age.Identity) (io.ReaderAt, int64, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, 0, err
	}
	head := make([]byte, len(ageMagic))
	if _, err := file.ReadAt(head, 0); errors.Is(err, io.EOF) || err == nil && string(head) != ageMagic {
		return file, info.Size(), nil
	} else if err != nil || len(keys) == 0 {
		return nil, 0, cmp.Or(err, errNoIdentity)
	}
	content, size, err := age.DecryptReaderAt(file, info.Size(), keys...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, 0, errWrongIdentity
	}
	return content, size, err
}
