package flow

import "fmt"

// The memory limit is shared out as follows. Shares are soft, and seldom all full at once.
//
//	the program itself   a fixed amount
//	state                about half of the rest; mem.Budget tells its owners when to spill
//	batches in flight    3/8 of the limit, of which a third may wait for lanes or for earlier morsels
//	free arena blocks    1/8 of the limit
//
// The limit bounds the workers twice. MostWorkers is fixed, and covers what a worker
// costs in any job. Within that, a pass measures its morsels, and lets only as many
// workers read as have room. Neither changes where morsels are cut, or any result.
const (
	// reservedBytes are for the program and for one output file.
	reservedBytes = 64 << 20
	// bytesPerWorker is a usual morsel and its output, and a compressor or a hash
	// partition's buffers, with as much again for state.
	bytesPerWorker = 24 << 20
	// assumedMorselBytes stands for a morsel's memory until one has been measured.
	assumedMorselBytes = 48 << 20
	// backlogPerThread bounds the bytes of batches that wait for their lanes.
	backlogPerThread = 8 << 20
	// aheadPerThread is for the output of a morsel that runs beside an earlier one. An
	// unpivot or a join can make so much of it that only one worker would be running.
	aheadPerThread = 40 << 20
)

// MostWorkers is the number of workers that a memory limit has room for.
func MostWorkers(memoryLimit int64) int {
	return int(max(2, (memoryLimit-reservedBytes)/bytesPerWorker))
}

// backlogBytes bounds the batches that wait for lanes: without, and with, those of running morsels.
func (s Settings) backlogBytes(workers int) (backlog, most int) {
	threads, share := int64(workers), s.MemoryLimit/8
	return int(min(threads*backlogPerThread, share)), int(min(threads*backlogPerThread+(threads-1)*aheadPerThread, share))
}

func (s Settings) idleBytes() int { return int(max(s.MemoryLimit, reservedBytes) / 8) }

// mostMorsels is how many morsels may run at once, if each takes size bytes.
func (s Settings) mostMorsels(size int64) int {
	room := max(s.MemoryLimit/8*3, assumedMorselBytes)
	return int(max(1, room/max(size, 1)))
}

// CheckWidth refuses more columns than the memory limit has room for, if each takes
// columnBytes however few the rows. Below 128MB the limit is not kept anyway.
func (s Settings) CheckWidth(columns int, columnBytes int64) error {
	const leastLimit, step = 128_000_000, 100_000_000
	need := reservedBytes + int64(columns)*columnBytes
	if need <= max(s.MemoryLimit, leastLimit) {
		return nil
	}
	return fmt.Errorf("%d columns need more memory than the limit allows; give --memory-limit %dMB", columns, (2*need/step+1)*100)
}
