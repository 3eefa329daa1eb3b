package spool

import (
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	// The first streams serve a job dozens of times the size of memory. One that
	// is still too large is rarely so by much.
	firstFanOut, laterFanOut = 128, 16
	// MaxLevel is where cutting stops, in case the keys' hashes do not separate them.
	MaxLevel = 5
)

// HashStreams are Streams in which equal keys meet. They are for state that has
// outgrown the budget already, so they go straight to disk.
type HashStreams struct {
	*Streams
	level int
	// ones and zeros have, for each stream, the bits that are one, or zero, in the hash of any of its keys.
	ones, zeros []uint32
}

// NewHashStreams returns empty streams for rows that have been cut level times before.
// Each worker may have some open at once.
func NewHashStreams(env *flow.Env, level int) *HashStreams {
	n := laterFanOut
	if level == 0 {
		n = firstFanOut
	}
	streams := &Streams{env: env, n: n, log: NewLog(env), gatherBytes: gatherBytes(env, env.Threads)}
	return &HashStreams{Streams: streams, level: level, ones: make([]uint32, n), zeros: make([]uint32, n)}
}

// Add copies each entry of c, and its rows, to the stream of its key.
func (s *HashStreams) Add(a *mem.Arena, encoded keys.Encoded, c Chunk) error {
	to := mem.Make[uint8](a, len(encoded.Keys))
	for i, key := range encoded.Keys {
		stream := key.Partition(s.level, s.n)
		to[i] = uint8(stream)
		s.ones[stream] |= key.Hash()
		s.zeros[stream] |= ^key.Hash()
	}
	return s.Streams.Add(a, to, c)
}

// HasOneHash reports whether all the keys of stream i hash alike, so that no level can separate them.
func (s *HashStreams) HasOneHash(i int) bool { return s.ones[i]&s.zeros[i] == 0 }
