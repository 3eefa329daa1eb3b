package spool

import "github.com/swivel-etl/swivel/kernels/base/mem"

// Next is Cut and Order.
func (m *Merger[B]) Next(rows int) (pieces []Piece[B], order []int32, err error) {
	b, err := m.Cut(rows)
	return b.Pieces, b.Order(nil), err
}

// Interleave returns the order that Next gave.
func Interleave[B any](_ *mem.Arena, _ []Piece[B], order []int32) (sources, _ []int32) {
	return order, nil
}
