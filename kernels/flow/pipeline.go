package flow

// A Pipeline makes one worker's chain of steps.
type Pipeline func(*Worker) Emit

// Feed returns the pipeline that ends in sink, which has that number among the sinks of its pass.
func Feed(sink Sink, number int) Pipeline {
	return func(w *Worker) Emit {
		prepare := sink.Worker()
		return func(b *Batch) error {
			piece := b.Piece(true)
			defer piece.Release()
			part, err := prepare(piece)
			if err != nil || part == nil {
				return err
			}
			return w.pass.submit(w, number, part, piece.Arena, b.Last)
		}
	}
}

// SkipEmpty returns emit without the batches that have no rows.
func SkipEmpty(emit Emit) Emit {
	return func(b *Batch) error {
		if b.Rows == 0 {
			return nil
		}
		return emit(b)
	}
}

// Ordered returns a sink of one lane. Prepare runs on any worker, and what it
// returns runs in input order.
func Ordered(prepare func(*Batch) (func() error, error), finish func() error) Sink {
	return ordered{prepare, finish}
}

type ordered struct {
	prepare func(*Batch) (func() error, error)
	finish  func() error
}

func (ordered) Lanes() int     { return 1 }
func (o ordered) Close() error { return o.finish() }

func (o ordered) Worker() func(*Batch) (Part, error) {
	return func(b *Batch) (Part, error) {
		commit, err := o.prepare(b)
		return func(int, *Arena) error { return commit() }, err
	}
}

// MapScan returns scan with change applied to each batch.
func MapScan(scan Scan, change func(*Batch) (*Batch, error)) Scan { return mappedScan{scan, change} }

type mappedScan struct {
	Scan
	change func(*Batch) (*Batch, error)
}

func (s mappedScan) Next() (Morsel, error) {
	morsel, err := s.Scan.Next()
	if morsel == nil {
		return nil, err
	}
	return func(w *Worker, emit Emit) error {
		return morsel(w, SkipEmpty(func(b *Batch) error {
			changed, err := s.change(b)
			if err != nil {
				return err
			}
			return emit(changed)
		}))
	}, err
}
