//go:build !amd64 || purego || checked

package inflate

var useAssembly = false

func decodeAssembly(*codes, []byte, []byte, int, int) (newAt, newWritten int) { panic("no assembly") }
