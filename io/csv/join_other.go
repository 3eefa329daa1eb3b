//go:build !amd64 || purego

package csv

var join = joinPortable
