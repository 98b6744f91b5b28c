// Package shelf keeps bytes under keys, in a folder or in an S3 bucket. It knows
// nothing of images, people or permission.
//
// Both shelves lay keys out alike, so a plain copy turns one into the other.
package shelf

import (
	"context"
	"errors"
	"io"
	"iter"
	"path/filepath"
)

var (
	// ErrNotFound means that the shelf answered, and holds no such object.
	ErrNotFound = errors.New("the shelf has no such object")
	// ErrStalled means that the shelf went silent in the middle of a call.
	ErrStalled = errors.New("the shelf stopped answering")
)

// Shelf stores objects under slash-separated keys. Callers never put one key
// from two places at once.
type Shelf interface {
	// Put stores an object whole or not at all. After a success it is durable;
	// after a failure it may still appear, so the caller must Delete it.
	Put(ctx context.Context, key string, data []byte) error
	// Get reads an object from an offset, which must be 0 or inside it.
	Get(ctx context.Context, key string, offset int64) (io.ReadCloser, error)
	// Delete removes an object and whatever an interrupted Put left of it.
	// A missing object is no error.
	Delete(ctx context.Context, key string) error
	// List yields every object in no stated order, and stops at the first error.
	List(ctx context.Context) iter.Seq2[Object, error]
	// Ping reports whether the shelf answers.
	Ping(ctx context.Context) error
	// Close frees idle connections.
	Close()
	// String says where the shelf is, without secrets.
	String() string
}

// Object is an entry of a listing.
type Object struct {
	Key  string
	Size int64
}

// Config holds the flags that choose a shelf.
type Config struct {
	S3Endpoint  string `name:"s3-endpoint" placeholder:"URL" help:"S3 server that keeps the images, such as http://127.0.0.1:9000. Without it they go in a folder under --data."`
	S3Bucket    string `name:"s3-bucket" default:"hagaki" help:"Bucket for the images. It is made if missing."`
	S3Region    string `name:"s3-region" placeholder:"REGION" help:"Region of the bucket. Without it the server is asked."`
	S3AccessKey string `name:"s3-access-key" secret:"" placeholder:"KEY" help:"Access key for the S3 server."`
	S3SecretKey string `name:"s3-secret-key" secret:"" placeholder:"KEY" help:"Secret key for the S3 server."`
}

// Open returns the shelf that cfg names, or else the folder under dataDir. It
// makes a missing bucket or folder. Its errors name the cause and the remedy.
func Open(ctx context.Context, cfg Config, dataDir string) (Shelf, error) {
	switch {
	case cfg.S3Endpoint != "":
		return openBucket(ctx, cfg)
	case cfg.S3AccessKey != "" || cfg.S3SecretKey != "":
		return nil, errors.New("an S3 key is set but --s3-endpoint is not: set it too, or leave the keys out to keep images in a folder")
	default:
		return openFolder(filepath.Join(dataDir, "shelf"))
	}
}
