package hashagg

import "fmt"

// Each func costs memory that no spilling can save, which tells in a table of thousands of them.
const (
	// funcBytes is for its plan, its accumulators, and its vectors in the batches in flight.
	funcBytes = 6 << 10
	// spilledFuncBytes is for its vectors in the merge, which holds a block of each of a spilled partition's runs.
	spilledFuncBytes = 64 << 10
	// programBytes are taken whatever the job.
	programBytes = 48 << 20
	// leastLimit is the lowest memory limit that is kept. Nothing is refused for a lower one's sake.
	leastLimit = 128e6
	// leastPartitions may always be used.
	leastPartitions = 2
)

// partitionsThatFit is how many partitions could spill within the memory limit.
func (t *Table) partitionsThatFit() int {
	return int(max(leastPartitions, t.env.MemoryLimit/spilledFuncBytes/int64(len(t.funcs)+1)))
}

// checkWidth refuses a table whose funcs alone would outgrow the memory limit, in memory or once it spills.
func (t *Table) checkWidth(spilling bool) error {
	funcs := int64(len(t.funcs))
	inMemory, spilled := programBytes+funcs*funcBytes, funcs*spilledFuncBytes*leastPartitions
	need := inMemory
	if spilling {
		need = max(inMemory, spilled)
	}
	if need <= max(t.env.MemoryLimit, leastLimit) {
		return nil
	}
	return fmt.Errorf("%d columns of values need more memory than the limit allows; choose fewer, or give --memory-limit %dMB", len(t.Measures), need/1e6+1)
}
