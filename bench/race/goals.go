package main

import (
	"fmt"
	"slices"
)

const megabyte = 1e6

// A verdict says whether a goal was met.
type verdict struct {
	Goal string
	Met  bool
}

// A goal judges the first run of a result, if the runs that it needs are there.
type goal func(r result) (v verdict, judged bool)

func (r *result) find(label string) *run {
	if i := slices.IndexFunc(r.Runs, func(other run) bool { return other.Label == label }); i >= 0 {
		return &r.Runs[i]
	}
	return nil
}

// fastest returns the fastest peer, or if none raced the fastest other way to run swivel.
func (r *result) fastest() (best run, ok bool) {
	anyPeer := slices.ContainsFunc(r.Runs, func(other run) bool { return other.Peer })
	for i, other := range r.Runs {
		if i > 0 && other.Peer == anyPeer && other.Error == "" && (!ok || other.Seconds < best.Seconds) {
			best, ok = other, true
		}
	}
	return best, ok && r.Runs[0].Error == ""
}

// ratio is the time of the fastest rival over swivel's.
func (r *result) ratio() (float64, bool) {
	rival, ok := r.fastest()
	if !ok {
		return 0, false
	}
	return rival.Seconds / r.Runs[0].Seconds, true
}

func faster(times float64) goal {
	return func(r result) (verdict, bool) {
		ratio, ok := r.ratio()
		return verdict{fmt.Sprintf("%.3gx", times), ratio >= times}, ok
	}
}

var peerMemory, halfPeerMemory = memoryShare(1), memoryShare(0.5)

// memoryShare bounds the peak by a share of the fastest peer's. A peak of 128 MB always passes.
func memoryShare(share float64) goal {
	return func(r result) (verdict, bool) {
		peer, ok := r.fastest()
		return verdict{"memory", float64(r.Runs[0].PeakBytes) <= max(share*float64(peer.PeakBytes), 128*megabyte)}, ok
	}
}

func peerSize(r result) (verdict, bool) {
	peer, ok := r.fastest()
	return verdict{"size", float64(r.Runs[0].OutputBytes) <= 1.15*float64(peer.OutputBytes)}, ok
}

func within(seconds float64) goal {
	return func(r result) (verdict, bool) {
		return verdict{fmt.Sprintf("%g ms", 1000*seconds), r.Runs[0].Seconds < seconds}, true
	}
}

func peakUnder(bytes int64) goal {
	return func(r result) (verdict, bool) {
		return verdict{fmt.Sprintf("%d MB", bytes/megabyte), r.Runs[0].PeakBytes <= bytes}, true
	}
}

// atMost bounds the time of one entry by a multiple of another's.
func atMost(slow string, times float64, quick string) goal {
	return func(r result) (verdict, bool) {
		return verdict{fmt.Sprintf("%g times %s", times, quick), r.find(slow).Seconds <= times*r.find(quick).Seconds}, true
	}
}

// flatMemory asks that the last entry, on more rows, take at most half as much memory again as the first.
func flatMemory(r result) (verdict, bool) {
	return verdict{"flat memory", 2*r.Runs[len(r.Runs)-1].PeakBytes <= 3*r.Runs[0].PeakBytes}, true
}
