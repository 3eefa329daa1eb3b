package main

import (
	"fmt"
	"slices"
)

const simulated = "simulated"

func simulatedOn(cores int) string { return fmt.Sprintf("%s %d", simulated, cores) }

// simulatedSuite replays jobs on more cores than there are, and checks the replay on two real ones.
func simulatedSuite() []workload {
	entries := []entry{{label: twoThreads, flags: "--threads 2"}}
	for _, cores := range []int{2, 1, 16, 64} {
		entries = append(entries, entry{label: simulatedOn(cores), flags: fmt.Sprintf("--threads %d", cores), simulated: true})
	}
	var suite []workload
	for _, w := range slices.Concat(realSuite(), raceSuite()) {
		suite = append(suite, w.alone("cores-"+w.name, entries, scales))
	}
	return suite
}

func (r result) speedUp(cores int) float64 {
	return r.find(simulatedOn(1)).Seconds / r.find(simulatedOn(cores)).Seconds
}

// scales judges the jobs that take over half a second on two cores.
func scales(r result) (verdict, bool) {
	return verdict{"11x", r.speedUp(16) >= 11}, r.find(simulatedOn(2)).Seconds > 0.5
}

// simulatedTable gives the seconds of each entry, and what the larger machines gain on one core.
func simulatedTable(results []result, markdown bool) string {
	rows := [][]string{slices.Concat([]string{"workload"}, results[0].labels(), []string{"gain on 16", "gain on 64", "what keeps 16 cores idle (share of the time)", "goals"})}
	for _, r := range results {
		rows = append(rows, append(r.times(), fmt.Sprintf("%.1fx", r.speedUp(16)), fmt.Sprintf("%.1fx", r.speedUp(64)), r.find(simulatedOn(16)).Bound, r.outcome()))
	}
	return table(rows, markdown) + "\nTimes are in seconds. Only the first is measured; the others, and the gains, are simulated for that many cores.\n"
}
