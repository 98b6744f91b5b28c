// Package memory owns the plan for the memory that the process may use: how
// much there is, and which share of it each kind of load may take.
package memory

import (
	"math"
	"os"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// A Share is a part of Total, in 32nds.
type Share int64

// What the shares leave is for the program itself, the database's cache, the
// kernel's socket buffers, and garbage not yet collected.
const (
	// Decoders is for cleaning and resizing media, in this process and its children together.
	Decoders Share = 16
	// Connections is for those that are between requests, counted as if each had sent most of a long head.
	Connections Share = 4
	// Requests is for the requests being served, with the bodies that they have sent.
	Requests Share = 2
	// Answers is for answers that are being built, or wait for their reader.
	Answers Share = 2
	// Sockets is for what waits in all sockets' queues.
	Sockets Share = 2
	// Passwords is for hashing passwords.
	Passwords Share = 1

	// heap is where Go starts to collect harder. Decoders' children live outside it.
	heap Share = 12
)

// Bytes returns the share's size.
func (s Share) Bytes() int64 { return Total() / 32 * int64(s) }

// assumed stands in on a system that will not say how much memory it has.
const assumed = 2 << 30

// Total returns what the process and its children may use: the least of the
// machine's memory, the cgroup's limit and GOMEMLIMIT.
func Total() int64 { return total() }

var total = sync.OnceValue(func() int64 {
	least := uint64(math.MaxInt64)
	if os.Getenv("GOMEMLIMIT") != "" {
		least = uint64(debug.SetMemoryLimit(-1))
	}
	for _, source := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := source(); err == nil {
			least = min(least, limit)
		}
	}
	if least == math.MaxInt64 {
		return assumed
	}
	return int64(least)
})

// LimitHeap makes Go collect its garbage before that crowds out the shares.
// The limit is soft: memory that is in use may pass it.
func LimitHeap() { debug.SetMemoryLimit(heap.Bytes()) }
