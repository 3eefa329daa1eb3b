// Package json reads and writes tables as JSON.
package json

// ReadOptions say how JSON is read.
type ReadOptions struct {
	// Path leads through objects to the array of rows, as in data.items.
	Path string
}
