package shelf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const (
	// patience is how long the S3 server may stay silent during a call.
	patience = 10 * time.Second
	// attempts is low because clients and the sweeper retry too.
	attempts = 3
	// slowestDisk, in bytes a second, sets how much longer than patience the
	// server may take to make a large object durable.
	slowestDisk = 20 << 20

	// MaxS3Object is the most that Amazon's S3 takes in one request.
	MaxS3Object = 5 << 30
)

// bucket is the shelf on an S3 server.
type bucket struct {
	core      *minio.Core
	transport *http.Transport
	name      string
	patience  time.Duration
}

func openBucket(ctx context.Context, cfg Config) (Shelf, error) {
	b, err := newBucket(cfg)
	if err != nil {
		return nil, err
	}
	if err := b.makeIfMissing(ctx, cfg.S3Region); err != nil {
		b.Close()
		return nil, fmt.Errorf("cannot use the S3 shelf, %s: %s: %w", b, remedy(err), err)
	}
	return b, nil
}

func newBucket(cfg Config) (*bucket, error) {
	endpoint, err := url.Parse(cfg.S3Endpoint)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("--s3-endpoint must be a URL that starts with http:// or https://, such as http://127.0.0.1:9000")
	}
	if strings.Trim(endpoint.Path, "/") != "" || endpoint.User != nil {
		return nil, errors.New("--s3-endpoint takes only a scheme, a host and a port: the bucket goes in --s3-bucket, and the keys in --s3-access-key and --s3-secret-key")
	}
	if cfg.S3AccessKey == "" || cfg.S3SecretKey == "" {
		return nil, errors.New("--s3-endpoint needs both --s3-access-key and --s3-secret-key")
	}
	if err := s3utils.CheckValidBucketName(cfg.S3Bucket); err != nil {
		return nil, fmt.Errorf("--s3-bucket %q: %w", cfg.S3Bucket, err)
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	core, err := minio.NewCore(endpoint.Host, &minio.Options{
		// Static keys only: minio-go's other providers contact cloud metadata addresses.
		Creds:      credentials.NewStaticV4(cfg.S3AccessKey, cfg.S3SecretKey, ""),
		Secure:     secure,
		Region:     cfg.S3Region, // if empty, looked up once and cached
		Transport:  transport,
		MaxRetries: attempts,
	})
	if err != nil {
		return nil, fmt.Errorf("--s3-endpoint: %w", err)
	}
	return &bucket{core: core, transport: transport, name: cfg.S3Bucket, patience: patience}, nil
}

func (b *bucket) makeIfMissing(ctx context.Context, region string) error {
	if err := b.Ping(ctx); minio.ToErrorResponse(err).Code != minio.NoSuchBucket {
		return err
	}
	makeCtx, dog := watch(ctx, b.patience)
	defer dog.stop()
	err := dog.explain(b.core.MakeBucket(makeCtx, b.name, minio.MakeBucketOptions{Region: region}))
	if err != nil && b.Ping(ctx) == nil {
		return nil // a node that started with this one made it
	}
	return err
}

// remedy says what an operator should look at after err.
func remedy(err error) string {
	switch minio.ToErrorResponse(err).Code {
	case "":
		return "check that the server is running, and that --s3-endpoint has its address and the right one of http and https"
	case minio.InvalidAccessKeyID, minio.SignatureDoesNotMatch, minio.AccessDenied:
		return "check --s3-access-key and --s3-secret-key, and that they may make, list, read and write this bucket"
	case minio.AuthorizationHeaderMalformed, minio.InvalidRegion:
		return "set --s3-region to the bucket's region"
	case "RequestTimeTooSkewed":
		return "set the clocks of this machine and of the S3 server right"
	default:
		return "check --s3-bucket, and that --s3-endpoint is the server's S3 port and not its console"
	}
}

func (b *bucket) String() string {
	return fmt.Sprintf("bucket %s at %s", b.name, b.core.EndpointURL())
}

func (b *bucket) Close() { b.transport.CloseIdleConnections() }

// Ping lists one key. Unlike a HEAD, a refusal then has a body that says why.
func (b *bucket) Ping(ctx context.Context) error {
	for _, err := range b.list(ctx, 1) {
		return err
	}
	return nil
}

func (b *bucket) Put(ctx context.Context, key string, body io.Reader, size int64) error {
	ctx, dog := watch(ctx, b.patience+time.Duration(size/slowestDisk)*time.Second)
	defer dog.stop()
	exact := &exactBody{ctx: ctx, body: body, left: size}
	var source io.Reader = exact
	if seeker, ok := body.(io.Seeker); ok {
		start, err := seeker.Seek(0, io.SeekCurrent)
		if err != nil {
			return err
		}
		source = rewindableBody{exact, seeker, start, size}
	}
	if size == 0 { // minio-go would not read the body at all.
		if _, err := io.ReadAll(exact); err != nil {
			return err
		}
	}
	_, err := b.core.Client.PutObject(ctx, b.name, key, source, size, minio.PutObjectOptions{
		DisableMultipart: true, // the parts of an interrupted upload would stay, unlisted
		Progress:         dog,
	})
	if minio.ToErrorResponse(err).StatusCode == http.StatusInsufficientStorage {
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	return dog.explain(err)
}

func (b *bucket) Get(ctx context.Context, key string, offset int64) (io.ReadCloser, error) {
	var options minio.GetObjectOptions
	if offset > 0 {
		if err := options.SetRange(offset, 0); err != nil {
			return nil, err
		}
	}
	ctx, dog := watch(ctx, b.patience)
	body, _, _, err := b.core.GetObject(ctx, b.name, key, options)
	if err != nil {
		dog.stop()
		if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
			return nil, ErrNotFound
		}
		return nil, dog.explain(err)
	}
	dog.pause()
	return watchedBody{body, dog}, nil
}

// Delete names each version, because a plain delete in a bucket with versioning
// only hides the object. A bucket without it lists the one version "null".
func (b *bucket) Delete(ctx context.Context, key string) error {
	var versions []string
	for info, err := range b.entries(ctx, minio.ListObjectsOptions{Prefix: key, WithVersions: true}) {
		if code := minio.ToErrorResponse(err).Code; code == minio.NotImplemented || code == minio.AccessDenied {
			return b.deleteUnlisted(ctx, key)
		}
		if err != nil {
			return err
		}
		if info.Key == key {
			versions = append(versions, info.VersionID)
		}
	}
	if len(versions) == 0 { // Or the server took the request for a plain listing.
		if _, err := b.stat(ctx, key); minio.ToErrorResponse(err).Code == minio.NoSuchKey {
			return nil
		}
		return b.deleteUnlisted(ctx, key)
	}
	if len(versions) == 1 && versions[0] == "null" {
		// Keys that were made for a bucket without versioning may not name a version.
		if err := b.remove(ctx, key, "null"); minio.ToErrorResponse(err).Code != minio.AccessDenied {
			return err
		}
		return b.deleteUnlisted(ctx, key)
	}
	for _, version := range versions {
		if err := b.remove(ctx, key, version); err != nil {
			return err
		}
	}
	return nil
}

// deleteUnlisted is for a server that knows no versions, or keys that may not see them.
func (b *bucket) deleteUnlisted(ctx context.Context, key string) error {
	hidden := func() bool {
		info, _ := b.stat(ctx, key) // A hidden object is "not found", with the mark.
		return info.IsDeleteMarker
	}
	if !hidden() { // Each further attempt would add a mark.
		if err := b.remove(ctx, key, ""); err != nil || !hidden() {
			return err
		}
	}
	return errors.New("the bucket keeps versions of deleted objects; allow its keys s3:ListBucketVersions and s3:DeleteObjectVersion")
}

func (b *bucket) stat(ctx context.Context, key string) (minio.ObjectInfo, error) {
	ctx, dog := watch(ctx, b.patience)
	defer dog.stop()
	return b.core.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
}

func (b *bucket) remove(ctx context.Context, key, version string) error {
	ctx, dog := watch(ctx, b.patience)
	defer dog.stop()
	err := b.core.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{VersionID: version})
	if code := minio.ToErrorResponse(err).Code; code == minio.NoSuchKey || code == minio.NoSuchVersion {
		return nil
	}
	return dog.explain(err)
}

func (b *bucket) List(ctx context.Context) iter.Seq2[Object, error] { return b.list(ctx, 1000) }

func (b *bucket) list(ctx context.Context, pageSize int) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		for info, err := range b.entries(ctx, minio.ListObjectsOptions{MaxKeys: pageSize}) {
			if !yield(Object{Key: info.Key, Size: info.Size}, err) {
				return
			}
		}
	}
}

// OldVersions finds none with keys that may not list versions. Delete fails
// with those if the bucket keeps any.
func (b *bucket) OldVersions(ctx context.Context) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		for info, err := range b.entries(ctx, minio.ListObjectsOptions{WithVersions: true}) {
			if code := minio.ToErrorResponse(err).Code; code == minio.NotImplemented || code == minio.AccessDenied {
				return
			}
			if !info.IsLatest && !info.IsDeleteMarker && !yield(Object{Key: info.Key, Size: info.Size}, err) {
				return
			}
		}
	}
}

// entries yields a whole listing, or ends with an error.
func (b *bucket) entries(ctx context.Context, options minio.ListObjectsOptions) iter.Seq2[minio.ObjectInfo, error] {
	options.Recursive = true
	return func(yield func(minio.ObjectInfo, error) bool) {
		ctx, dog := watch(ctx, b.patience)
		defer dog.stop()
		var err error
		for info := range b.core.ListObjectsIter(ctx, b.name, options) {
			if err = info.Err; err != nil {
				break
			}
			dog.pause()
			if !yield(info, nil) {
				return
			}
			dog.restart()
		}
		// minio-go ends a cancelled listing as if it were complete.
		if err = cmp.Or(err, ctx.Err()); err != nil {
			yield(minio.ObjectInfo{}, dog.explain(err))
		}
	}
}
