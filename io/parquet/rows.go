package parquet

// Rows implements plan.RowCounter.
func (s *source) Rows() int64 { return s.rows }
