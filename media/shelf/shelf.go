// Package shelf keeps bytes under keys, in a folder or in an S3 bucket. It knows
// nothing of formats, people or permission.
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
	// ErrFull means that the S3 server has no room. A folder reports its disk's own error.
	ErrFull = errors.New("the shelf is full")
)

// Shelf stores objects under slash-separated keys. Callers never put one key
// from two places at once.
type Shelf interface {
	// Put streams an object of size bytes, and stores it whole or not at all: not
	// if body fails, even at its end, or has another size. After a success it is
	// durable; after a failure it may still appear, so the caller must Delete it.
	// Only a body that can seek is sent again after a passing fault.
	Put(ctx context.Context, key string, body io.Reader, size int64) error
	// Get reads an object from an offset, which must be 0 or inside it. A folder
	// returns an *os.File, which the kernel can send by itself.
	Get(ctx context.Context, key string, offset int64) (io.ReadCloser, error)
	// Delete removes an object, its older versions, and whatever an interrupted
	// Put left of it. A missing object is no error.
	Delete(ctx context.Context, key string) error
	// List yields every object in no stated order, and stops at the first error.
	List(ctx context.Context) iter.Seq2[Object, error]
	// OldVersions is List for the deleted and replaced objects that a bucket with
	// versioning still keeps.
	OldVersions(ctx context.Context) iter.Seq2[Object, error]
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
	S3Endpoint  string `name:"s3-endpoint" placeholder:"URL" help:"S3 server that keeps the attachments, such as http://127.0.0.1:9000. Without it they go in a folder under --data."`
	S3Bucket    string `name:"s3-bucket" default:"hagaki" help:"Bucket for the attachments. It is made if missing."`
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
		return nil, errors.New("an S3 key is set but --s3-endpoint is not: set it too, or leave the keys out to keep attachments in a folder")
	default:
		return openFolder(Folder(dataDir))
	}
}

// Folder returns where the shelf is when it is not a bucket.
func Folder(dataDir string) string { return filepath.Join(dataDir, "shelf") }
