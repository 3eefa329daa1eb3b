package inflate

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"
)

const (
	// windowBytes is the farthest that a match reaches back.
	windowBytes = 32 << 10
	// No symbol is started from outputLimit on. The whole buffer stays in the cache.
	outputLimit = windowBytes + 192<<10
	// outputSlack holds two literals, the longest match and a vector stored at its end.
	outputSlack = 2 + 258 + 32
)

var (
	errBlock    = errors.New("invalid block")
	errCode     = errors.New("invalid Huffman code")
	errDistance = errors.New("a match reaches back before the start")
)

// A decoder inflates one deflate stream after another.
type decoder struct {
	input
	// out[:written] is the end of the stream so far, with at least the whole window.
	out     []byte
	written int

	// Inside a block, either codes is set or stored counts the bytes left to copy.
	codes     *codes
	stored    int
	lastBlock bool

	// stop, unless it is the start of the file, is where to give ErrStopped.
	stop Restart
	// passedMark is set after a flush, or the end of a member.
	passedMark bool

	dynamic codes
	// lengthCode is the code in which a block gives the lengths of its other codes.
	lengthCode table
	packer     packer
}

func (d *decoder) restart() { d.written, d.lastBlock = 0, false }

func (d *decoder) finished() bool { return d.lastBlock && d.codes == nil && d.stored == 0 }

// stopsAt is asked between members, and after a flush.
func (d *decoder) stopsAt(inMember bool) bool {
	return d.stop.Offset > 0 && d.stop == Restart{d.Offset(), inMember}
}

// slide keeps only the window, if out is full.
func (d *decoder) slide() {
	if d.written >= outputLimit {
		d.written = copy(d.out, d.out[d.written-windowBytes:d.written])
	}
}

// decode goes on until out is full, the stream ends, or there is output to deliver
// before a wait for the source.
func (d *decoder) decode() (err error) {
	for start := d.written; err == nil && d.written < outputLimit && !d.finished(); {
		switch {
		case d.written > start && d.buffered() < 8 && d.sourceErr == nil:
			return nil
		case d.stored > 0:
			err = d.copyStored()
		case d.codes == nil:
			err = d.blockHeader()
		default:
			d.decodeFast()
			if d.written < outputLimit {
				err = d.symbol()
			}
		}
	}
	return err
}

func (d *decoder) copyStored() error {
	d.fill(1)
	data, err := d.bytes(min(d.stored, outputLimit-d.written, max(d.buffered(), 1)))
	d.written += copy(d.out[d.written:], data)
	d.stored -= len(data)
	return err
}

func (d *decoder) blockHeader() error {
	const stored, fixed, dynamic = 0, 1, 2
	header, err := d.bits(3)
	if err != nil {
		return err
	}
	d.lastBlock = header&1 != 0
	switch header >> 1 {
	case stored:
		sizes, err := d.bytes(4)
		if err != nil {
			return err
		}
		size := binary.LittleEndian.Uint16(sizes)
		if size != ^binary.LittleEndian.Uint16(sizes[2:]) {
			return errBlock
		}
		d.stored = int(size)
		if size == 0 && !d.lastBlock {
			d.passedMark = true
			if d.stopsAt(true) {
				return ErrStopped
			}
		}
		return nil
	case fixed:
		d.codes = fixedCodes()
		return nil
	case dynamic:
		d.codes = &d.dynamic
		return d.readCodes()
	}
	return errBlock
}

var fixedCodes = sync.OnceValue(func() *codes {
	c, run := new(codes), func(length uint8, n int) []uint8 { return slices.Repeat([]uint8{length}, n) }
	c.build(slices.Concat(run(8, 144), run(9, 112), run(7, 24), run(8, 8)), run(5, 32), new(packer))
	return c
})

// readCodes reads the codes of a dynamic block.
func (d *decoder) readCodes() error {
	counts, err := d.bits(14)
	if err != nil {
		return err
	}
	symbols, distances := 257+counts&31, 1+counts>>5&31
	if symbols > maxSymbols || distances > maxDistances {
		return errBlock
	}
	var lengths [maxSymbols + maxDistances]uint8
	order := [...]int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	for _, symbol := range order[:4+counts>>10] {
		length, err := d.bits(3)
		if err != nil {
			return err
		}
		lengths[symbol] = uint8(length)
	}
	if !d.lengthCode.build(lengths[:len(order)], lengthMeanings[:], lengthBits, nil) {
		return errCode
	}
	if err := d.readLengths(lengths[:symbols+distances]); err != nil {
		return err
	}
	if !d.dynamic.build(lengths[:symbols], lengths[symbols:][:distances], &d.packer) {
		return errCode
	}
	return nil
}

func (d *decoder) readLengths(lengths []uint8) error {
	for at := 0; at < len(lengths); {
		e, value, err := d.read(&d.lengthCode, lengthBits)
		if err != nil {
			return err
		}
		length, count := uint8(0), value%repeatsLast
		switch {
		case e&literal != 0:
			lengths[at] = uint8(value)
			at++
			continue
		case at+count > len(lengths) || value >= repeatsLast && at == 0:
			return errCode
		case value >= repeatsLast:
			length = lengths[at-1]
		}
		for range count {
			lengths[at] = length
			at++
		}
	}
	return nil
}

// read decodes one code and its extra bits.
func (d *decoder) read(t *table, rootBits int) (e entry, value int, err error) {
	bits := d.peek()
	e = t.lookUp(bits, rootBits)
	err = d.skip(e.bits())
	if err == nil && e&special != 0 && e.base() != endOfBlock {
		err = errCode
	}
	return e, e.value(bits), err
}

// symbol decodes one literal, match or end of a block.
func (d *decoder) symbol() error {
	e, length, err := d.read(&d.codes.symbols, symbolBits)
	switch {
	case err != nil:
		return err
	case e&special != 0:
		d.codes = nil
		return nil
	case e&literal != 0:
		d.out[d.written] = byte(length)
		d.written++
		return nil
	}
	_, distance, err := d.read(&d.codes.distances, distanceBits)
	if err != nil {
		return err
	}
	if distance > d.written {
		return errDistance
	}
	for from, end := d.written-distance, d.written+length; d.written < end; {
		d.written += copy(d.out[d.written:end], d.out[from:d.written])
	}
	return nil
}
