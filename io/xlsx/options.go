// Package xlsx reads and writes tables as Excel workbooks.
package xlsx

// ReadOptions say how a workbook is read.
type ReadOptions struct {
	// Sheet is a sheet's name, or its position from 1; by default, the first with data.
	Sheet string
	// Range is the cells to read, such as B4:H90; by default, all.
	Range string
}
