//go:build !amd64 || purego

package json

func findStops(masks []uint64, text []byte) { stopsPortable(masks, text) }
