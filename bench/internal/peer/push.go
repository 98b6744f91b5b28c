package peer

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	pushWorkers = 16
	// pushPlaintext makes the 2,048-byte body that Hagaki sends.
	pushPlaintext = 1945
)

type subscription struct {
	Endpoint string
	Keys     struct{ P256dh, Auth string }
}

// barePush is the least that any Web Push sender must do: PUT / takes a list of subscriptions,
// and POST / encrypts one message for each and posts it. It stores, decides and signs nothing.
func barePush() http.Handler {
	var (
		mu            sync.Mutex
		subscriptions []subscription
		client        = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: pushWorkers}}
	)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var err error
		if r.Method == http.MethodPut {
			err = json.NewDecoder(r.Body).Decode(&subscriptions)
		} else {
			err = pushToAll(client, subscriptions)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
}

// pushToAll keeps its workers for the whole list, since growing a new stack for each key
// agreement would add to the cost that is meant to be the least possible.
func pushToAll(client *http.Client, subscriptions []subscription) error {
	var workers errgroup.Group
	for worker := range pushWorkers {
		workers.Go(func() error {
			for i := worker; i < len(subscriptions); i += pushWorkers {
				if err := subscriptions[i].push(client); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

func (s subscription) push(client *http.Client) error {
	body, err := s.encrypt(make([]byte, pushPlaintext))
	if err != nil {
		return err
	}
	request, err := http.NewRequest(http.MethodPost, s.Endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Encoding", "aes128gcm")
	request.Header.Set("TTL", "60")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusCreated {
		return fmt.Errorf("the push service answered %s", response.Status)
	}
	return nil
}

// encrypt makes one aes128gcm record (RFC 8291).
func (s subscription) encrypt(plaintext []byte) ([]byte, error) {
	theirs, keyErr := base64.RawURLEncoding.DecodeString(s.Keys.P256dh)
	auth, authErr := base64.RawURLEncoding.DecodeString(s.Keys.Auth)
	public, publicErr := ecdh.P256().NewPublicKey(theirs)
	private, privateErr := ecdh.P256().GenerateKey(rand.Reader)
	if err := errors.Join(keyErr, authErr, publicErr, privateErr); err != nil {
		return nil, err
	}
	shared, err := private.ECDH(public)
	if err != nil {
		return nil, err
	}
	ours, salt := private.PublicKey().Bytes(), make([]byte, 16)
	rand.Read(salt)
	material, materialErr := hkdf.Key(sha256.New, shared, auth, "WebPush: info\x00"+string(theirs)+string(ours), 32)
	secret, secretErr := hkdf.Extract(sha256.New, material, salt)
	key, keyErr := hkdf.Expand(sha256.New, secret, "Content-Encoding: aes128gcm\x00", 16)
	nonce, nonceErr := hkdf.Expand(sha256.New, secret, "Content-Encoding: nonce\x00", 12)
	block, blockErr := aes.NewCipher(key)
	if err := errors.Join(materialErr, secretErr, keyErr, nonceErr, blockErr); err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCM(block)
	if err != nil {
		return nil, err
	}
	header := slices.Concat(binary.BigEndian.AppendUint32(salt, 4096), []byte{byte(len(ours))}, ours)
	const lastRecord = 2
	return gcm.Seal(header, nonce, append(plaintext, lastRecord), nil), nil
}
