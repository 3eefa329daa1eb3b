//go:build (amd64 || arm64) && !purego

package scan

import "encoding/binary"

func (t Targets) word() uint32 { return binary.LittleEndian.Uint32(t[:]) }

func masks(blocks []Block, text []byte, targets Targets) bool {
	if WideVectors() {
		return masksWide(blocks, text, targets.word())
	}
	if Vectors() {
		return masksVector(blocks, text, targets.word())
	}
	return masksPortable(blocks, text, targets)
}

func positions(list []int32, masks []uint64, bases []int32) int {
	if WideVectors() {
		return positionsWide(list, masks, bases)
	}
	if Vectors() {
		return positionsVector(list, masks, bases)
	}
	return positionsPortable(list, masks, bases)
}

func contains(found []bool, text []byte, starts, ends []int32, targets Targets) bool {
	if Vectors() {
		return containsVector(found, text, starts, ends, targets.word())
	}
	return containsPortable(found, text, starts, ends, targets)
}

func minima(masks []uint64, text []byte, radius int) {
	if Vectors() {
		minimaVector(masks, text, min(2, radius), radius)
		return
	}
	minimaPortable(masks, text, radius)
}

//go:noescape
func masksVector(blocks []Block, text []byte, targets uint32) (ascii bool)

//go:noescape
func positionsVector(list []int32, masks []uint64, bases []int32) (n int)

//go:noescape
func containsVector(found []bool, text []byte, starts, ends []int32, targets uint32) (anyEmpty bool)

//go:noescape
func minimaVector(masks []uint64, text []byte, middle, radius int)
