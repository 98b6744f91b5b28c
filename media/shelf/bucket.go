package shelf

import (
	"bytes"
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

func (b *bucket) Put(ctx context.Context, key string, data []byte) error {
	ctx, dog := watch(ctx, b.patience)
	defer dog.stop()
	_, err := b.core.Client.PutObject(ctx, b.name, key, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{
		DisableMultipart: true, // the parts of an interrupted upload would stay, unlisted
		Progress:         dog,
	})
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

func (b *bucket) Delete(ctx context.Context, key string) error {
	ctx, dog := watch(ctx, b.patience)
	defer dog.stop()
	err := b.core.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil
	}
	return dog.explain(err)
}

func (b *bucket) List(ctx context.Context) iter.Seq2[Object, error] { return b.list(ctx, 1000) }

func (b *bucket) list(ctx context.Context, pageSize int) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		ctx, dog := watch(ctx, b.patience)
		defer dog.stop()
		var err error
		for info := range b.core.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Recursive: true, MaxKeys: pageSize}) {
			if err = info.Err; err != nil {
				break
			}
			dog.pause()
			if !yield(Object{Key: info.Key, Size: info.Size}, nil) {
				return
			}
			dog.restart()
		}
		// minio-go ends a cancelled listing as if it were complete.
		if err = cmp.Or(err, ctx.Err()); err != nil {
			yield(Object{}, dog.explain(err))
		}
	}
}
