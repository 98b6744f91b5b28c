package faults

import (
	"cmp"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

var (
	soak = flag.Bool("soak", false, "run at full length")
	seed = flag.Uint64("seed", 0, "decides the faults, their order and the clients' choices; 0 picks one")
)

func TestMain(m *testing.M) { rig.Main(m) }

// length is how much a run does at least.
type length struct{ kills, eachOther, messages int }

func TestFaults(t *testing.T) {
	short, long := length{5, 1, 1500}, length{200, 3, 100_000}
	for _, deployment := range []struct {
		name   string
		deploy func(w *world, flags []string)
		faults []fault
		soak   length
	}{
		{"sqlite", deployAlone, commonFaults, long},
		{"postgres", deployCluster, slices.Concat(commonFaults, clusterFaults), long},
		{"small disk", deployOnSmallDisk, diskFaults, length{10, 10, 10_000}},
	} {
		t.Run(deployment.name, func(t *testing.T) {
			size := deployment.soak
			if !*soak {
				size = short
				t.Parallel()
			}
			w := &world{t: t, seed: cmp.Or(*seed, rand.Uint64()), push: rig.StartPushService(t)}
			w.random = rand.New(rand.NewPCG(w.seed, 0))
			t.Logf("seed %d", w.seed)
			deployment.deploy(w, []string{"--push-allow", w.push.URL, "--push-grace", "0s"})
			w.populate()

			start := time.Now()
			struck := w.suffer(deployment.faults, size)
			history := w.collect()
			violations := Check(history)
			t.Log(w.figures(history, violations, struck, time.Since(start)))
			for _, kind := range slices.Sorted(maps.Keys(violations)) {
				found := violations[kind]
				t.Errorf("%d %s, such as %q", len(found), kind, found[:min(5, len(found))])
			}
			assert.GreaterOrEqual(t, w.settled.Load(), int64(size.messages))
			assert.NotEmpty(t, history.Images)
		})
	}
}

func deployAlone(w *world, flags []string) {
	w.nodes = rig.Cluster(w.t, 1, flags...)
}

func deployOnSmallDisk(w *world, flags []string) {
	w.disk = newSmallDisk(w.t, "128m")
	deployAlone(w, flags)
}

func deployCluster(w *world, flags []string) {
	w.postgres, w.minio = testenv.StartPostgres(w.t), testenv.StartMinIO(w.t)
	w.nodes = rig.Cluster(w.t, 3, slices.Concat(flags, w.minio.Flags(), []string{"--database", w.postgres.URL})...)
}

// suffer deals the faults in a shuffled order. Each has its share of the
// messages, and strikes at a random point within that share.
func (w *world) suffer(others []fault, size length) (struck map[string]int) {
	if w.disk != nil {
		defer w.disk.host(w.nodes[0])()
	}
	schedule := append(slices.Repeat([]fault{killNode}, size.kills), slices.Repeat(others, size.eachOther)...)
	w.random.Shuffle(len(schedule), func(i, j int) { schedule[i], schedule[j] = schedule[j], schedule[i] })
	share := size.messages/len(schedule) + 1
	struck = map[string]int{}
	for _, f := range schedule {
		w.issue(share)
		left := int64(share/4 + w.random.IntN(share/2))
		w.await("messages are acked before "+f.name, func() bool { return w.outstanding() <= left })
		f.strike(w)
		struck[f.name]++
	}
	w.quiesce()
	return struck
}
