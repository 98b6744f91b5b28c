package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The credentials of every test S3 server, in the form that Garage insists on.
const (
	AccessKey = "GK000000000000000000000001"
	SecretKey = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
)

// S3 names a bucket that does not exist yet, in region us-east-1.
type S3 struct {
	Endpoint                     string // http://host:port
	Bucket, AccessKey, SecretKey string
}

func freshBucket(endpoint string) S3 {
	return S3{Endpoint: endpoint, Bucket: freshName(), AccessKey: AccessKey, SecretKey: SecretKey}
}

// Flags returns the flags that put hagaki's shelf in this bucket.
func (s S3) Flags() []string {
	return []string{
		"--s3-endpoint", s.Endpoint, "--s3-bucket", s.Bucket,
		"--s3-access-key", s.AccessKey, "--s3-secret-key", s.SecretKey,
	}
}

// MinIO returns a fresh bucket name on the shared server.
func MinIO(t T) S3 {
	t.Helper()
	endpoint := os.Getenv(MinIOVariable)
	if endpoint == "" {
		t.Skipf("needs MinIO (make test starts one where micromamba exists)")
	}
	return freshBucket(endpoint)
}

// S3Server is an object store of one test's own.
type S3Server struct {
	*Process
	S3
}

// QuietMinIO is the environment that keeps MinIO from calling home and from
// opening its console's port.
var QuietMinIO = []string{"MINIO_UPDATE=off", "MINIO_BROWSER=off"}

// StartMinIO starts a MinIO.
func StartMinIO(t T) *S3Server {
	t.Helper()
	program, dir, addr := Program(t, "minio"), tempDir(t), FreeAddress(t)
	process := StartProcess(t, Spec{
		Path:  program,
		Args:  []string{"server", "--address", addr, "--certs-dir", filepath.Join(dir, "certs"), filepath.Join(dir, "data")},
		Env:   append([]string{"MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey}, QuietMinIO...),
		Ready: Answers("http://" + addr + "/minio/health/cluster"),
	})
	return &S3Server{process, freshBucket("http://" + addr)}
}

const garageConfig = `
metadata_dir = "%[1]s/meta"
data_dir = "%[1]s/data"
db_engine = "sqlite"
replication_factor = 1
rpc_bind_addr = "%[2]s"
rpc_public_addr = "%[2]s"
rpc_secret = "%[3]s"

[s3_api]
s3_region = "us-east-1"
api_bind_addr = "%[4]s"

[admin]
api_bind_addr = "%[5]s"
`

// StartSecondS3 starts a Garage, an S3 server that shares no code with MinIO.
func StartSecondS3(t T) *S3Server {
	t.Helper()
	program, dir := Program(t, "garage"), tempDir(t)
	rpc, addr, admin := FreeAddress(t), FreeAddress(t), FreeAddress(t)
	config := filepath.Join(dir, "garage.toml")
	must(t, os.WriteFile(config, fmt.Appendf(nil, garageConfig, dir, rpc, SecretKey, addr, admin), 0o600))
	garage := func(args ...string) string {
		t.Helper()
		return run(t, exec.Command(program, append([]string{"--config", config}, args...)...))
	}

	// Garage is not healthy until its one node has a place in the layout.
	process := StartProcess(t, Spec{
		Path: program, Args: []string{"--config", config, "server"},
		Ready: Answers("http://" + admin + "/metrics"),
	})
	node, _, _ := strings.Cut(garage("node", "id", "--quiet"), "@")
	garage("layout", "assign", "--zone", "test", "--capacity", "1G", node)
	garage("layout", "apply", "--version", "1")
	garage("key", "import", "--yes", AccessKey, SecretKey)
	garage("key", "allow", "--create-bucket", AccessKey)
	process.Spec.Ready = Answers("http://" + admin + "/health")
	process.AwaitReady()
	return &S3Server{process, freshBucket("http://" + addr)}
}
