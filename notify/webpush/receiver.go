package webpush

import (
	"bytes"
	"crypto/ecdh"
	"crypto/rand"
	"errors"
)

// Receiver is a subscribed device, for the privacy lab and for tests.
type Receiver struct {
	Keys
	private *ecdh.PrivateKey
}

// NewReceiver makes a subscription's keys, as a browser does.
func NewReceiver() (*Receiver, error) {
	private, err := ecdh.P256().GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	secret := make([]byte, secretSize)
	_, _ = rand.Read(secret) // It never fails.
	return &Receiver{Keys{private.PublicKey(), secret}, private}, nil
}

// Decrypt returns the plaintext of a body of one record.
func (r *Receiver) Decrypt(body []byte) ([]byte, error) {
	if len(body) < Overhead {
		return nil, errors.New("the body is too short for aes128gcm")
	}
	senderPoint := body[headerSize-pointSize : headerSize]
	sender, err := ecdh.P256().NewPublicKey(senderPoint)
	if err != nil {
		return nil, err
	}
	shared, err := r.private.ECDH(sender)
	if err != nil {
		return nil, err
	}
	aead, nonce, err := contentCipher(shared, r.Keys, senderPoint, body[:saltSize])
	if err != nil {
		return nil, err
	}
	record, err := aead.Open(nil, nonce, body[headerSize:], nil)
	if err != nil {
		return nil, err
	}
	plaintext, last := bytes.CutSuffix(bytes.TrimRight(record, "\x00"), []byte{lastRecord})
	if !last {
		return nil, errors.New("the record has no padding delimiter")
	}
	return plaintext, nil
}
