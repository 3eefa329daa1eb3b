package plan

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A purpose is what a step needs of untyped text beyond the text itself.
type purpose uint8

const (
	nulls purpose = iota
	typed
	numbers
)

// A demand is a reading that a step relies on, for columns that count as one.
type demand struct {
	name    string
	columns []int
	purpose purpose
	reading *cells.ParsePlan
	// certain is set if no value still to be seen can change the reading.
	certain bool
}

// A use is what the steps of a stage do with one column of its input.
type use struct {
	read, written bool
	demands       []*demand
}

// typing serves one binding of a stage. It collects what the steps demand of
// the input's columns, guesses the answers, and checks them as the rows pass.
type typing struct {
	env     *flow.Env
	in      *input
	uses    []use
	demands []*demand
	byKey   map[string]*demand
	// mayStop is set if a step may end the pass early, so that the guess stands.
	mayStop bool

	sampled       bool
	first, spread []*flow.Batch
	// misfitAt is the first morsel with a value that the guess cannot hold.
	misfitAt, stoppedAt atomic.Int64
}

func newTyping(env *flow.Env, in *input, steps []Step) *typing {
	t := &typing{env: env, in: in, uses: make([]use, len(in.known)), byKey: map[string]*demand{}, mayStop: hasHead(steps)}
	t.misfitAt.Store(math.MaxInt64)
	t.stoppedAt.Store(math.MaxInt64)
	return t
}

// schema returns the input's schema, with columns that report their uses to t.
func (t *typing) schema() Schema {
	schema := t.in.schema
	schema.Columns = slices.Clone(schema.Columns)
	for i := range schema.Columns {
		c := &schema.Columns[i]
		c.typing, c.from = t, []int{i}
		// A declared type is checked wherever the column goes.
		if c.Untyped != nil && c.Untyped.Declared != nil {
			_, _ = c.UseNulls() // The check reports the value that does not fit.
		}
	}
	return schema
}

func (t *typing) demand(c Column, p purpose) (*cells.ParsePlan, error) {
	key := fmt.Sprint(p, c.from)
	if c.Family != 0 && len(c.from) == 1 {
		key = fmt.Sprint(p, "family", c.Family)
	}
	d := t.byKey[key]
	if d == nil {
		d = &demand{name: c.Name, columns: t.in.family(c.from), purpose: p}
		t.byKey[key], t.demands = d, append(t.demands, d)
		for _, i := range d.columns {
			t.uses[i].read, t.uses[i].demands = true, append(t.uses[i].demands, d)
		}
		t.guess(d)
	}
	return d.reading, d.reading.Refusal(c.Name)
}

func (t *typing) guess(d *demand) {
	d.certain = !slices.ContainsFunc(d.columns, func(i int) bool { return t.in.known[i] == nil })
	if d.certain {
		d.reading = t.decide(d)
		return
	}
	t.sample()
	evidence := cells.NewEvidence(t.rules(d))
	observe := func(batches []*flow.Batch) {
		for _, b := range batches {
			for _, i := range d.columns {
				evidence.Observe(b.Arena, b.Cols[i].Flat(b.Arena), spotOf(b))
			}
		}
	}
	observe(t.first)
	d.certain = d.purpose != numbers && evidence.HasWord() || evidence.Pinned()
	if !d.certain {
		observe(t.spread)
	}
	d.reading = readingFor(d, evidence)
}

func (t *typing) rules(d *demand) *cells.Rules {
	rules := t.in.schema.Columns[d.columns[0]].Untyped
	for _, i := range d.columns[1:] {
		rules = rules.Pooled(t.in.schema.Columns[i].Untyped)
	}
	return rules
}

// decide returns the reading that all the values call for.
func (t *typing) decide(d *demand) *cells.ParsePlan {
	evidence := cells.NewEvidence(t.rules(d))
	for _, i := range d.columns {
		evidence.Merge(t.in.known[i])
	}
	return readingFor(d, evidence)
}

func readingFor(d *demand, evidence *cells.Evidence) *cells.ParsePlan {
	if d.purpose == numbers {
		return evidence.NumberPlan()
	}
	return evidence.ParsePlan()
}

func (t *typing) sample() {
	if t.sampled || !t.in.guessable() {
		return
	}
	t.sampled = true
	sampler, _ := t.in.source.(Sampler)
	w := t.env.NewWorker()
	keepIn := func(batches *[]*flow.Batch) flow.Emit {
		return flow.SkipEmpty(func(b *flow.Batch) error {
			b.Arena.Retain()
			*batches = append(*batches, b)
			return nil
		})
	}
	// A sample that cannot be read is a poor guess, no more; the pass reports the fault.
	_ = sampler.Sample(w, true, keepIn(&t.first))
	if !t.mayStop {
		_ = sampler.Sample(w, false, keepIn(&t.spread))
	}
}

func (t *typing) dropSamples() {
	for _, b := range slices.Concat(t.first, t.spread) {
		b.Release()
	}
	t.first, t.spread = nil, nil
}

// unsure lists the columns whose values may yet change a reading.
func (t *typing) unsure() []int {
	return t.unknown(func(d *demand) bool { return !d.certain })
}

func (t *typing) unknown(matters func(*demand) bool) []int {
	var columns []int
	for i, u := range t.uses {
		if t.in.known[i] == nil && slices.ContainsFunc(u.demands, matters) {
			columns = append(columns, i)
		}
	}
	return columns
}

// conversion returns the demand whose reading the source applies to column i
// once and for all, or nil if some step needs the text.
func (t *typing) conversion(i int) *demand {
	var only *demand
	u := t.uses[i]
	for _, d := range u.demands {
		if d.purpose != nulls {
			if only != nil {
				return nil
			}
			only = d
		}
	}
	if u.written || only == nil || only.reading.IsText() || only.purpose == numbers && len(only.columns) > 1 {
		return nil
	}
	for _, d := range u.demands {
		if len(d.columns) != len(only.columns) || d.reading.IsText() {
			return nil
		}
	}
	return only
}

// conversions returns the conversion of every column. Columns that count as one
// are converted all or none, as steps mix their cells.
func (t *typing) conversions() []*demand {
	conversions := make([]*demand, len(t.uses))
	for i := range conversions {
		conversions[i] = t.conversion(i)
	}
	for _, d := range t.demands {
		if slices.ContainsFunc(d.columns, func(i int) bool { return conversions[i] != conversions[d.columns[0]] }) {
			for _, i := range d.columns {
				conversions[i] = nil
			}
		}
	}
	return conversions
}

// run makes the stage's pass. It returns errWrongGuess if that has to be made again.
func (t *typing) run(sinks []flow.Sink, steps flow.Pipeline) error {
	watched, unsure := t.unknown(func(*demand) bool { return true }), t.unsure()
	request := Request{Used: make([]bool, len(t.uses)), Again: len(unsure) > 0}
	for i, u := range t.uses {
		request.Used[i] = u.read
	}
	seen, conversions := t.in.newWitnesses(t.env.Threads, watched), t.conversions()
	err := t.in.pass(t.env, request, sinks, func(w *flow.Worker) flow.Emit {
		if len(t.demands) == 0 {
			return steps(w)
		}
		return t.checker(conversions, seen[w.ID], steps(w))
	})
	stopped := errors.Is(err, flow.ErrEnough)
	misfit := t.misfitAt.Load() < math.MaxInt64 && t.misfitAt.Load() <= t.stoppedAt.Load()
	_, inData := errors.AsType[*flow.DataError](err)
	switch {
	case err == nil:
		t.in.learn(seen, watched)
	case stopped && !misfit:
		t.remark(func(d *demand) *cells.ParsePlan { return d.reading })
		return nil
	case (stopped || inData) && len(unsure) > 0:
		// The fault may be an effect of the guess. The attempt is lost either way.
		t.env.AbortAll()
		if err := t.in.settle(t.env, watched); err != nil {
			return err
		}
	default:
		return err
	}
	if misfit || slices.ContainsFunc(t.demands, func(d *demand) bool { return !d.certain && !d.reading.Same(t.decide(d)) }) {
		return errWrongGuess
	}
	if err == nil {
		t.remark(t.decide)
	}
	return err
}

// remark notes the columns that were wanted with a type and stay text.
func (t *typing) remark(readingOf func(*demand) *cells.ParsePlan) {
	const shown = 10
	count := 0
	for _, d := range t.demands {
		if d.purpose != typed {
			continue
		}
		if remark := readingOf(d).Remark(d.name); remark != "" {
			count++
			if count <= shown {
				t.env.Notef("%s", remark)
			}
		}
	}
	if count > shown {
		t.env.Notef("%d more columns stay text; swivel schema tells why", count-shown)
	}
}

// checker returns a worker's first step: it gathers evidence and converts
// columns. After a misfit it only gathers, as the attempt will be dropped.
func (t *typing) checker(conversions []*demand, seen []*cells.Evidence, emit flow.Emit) flow.Emit {
	return func(b *flow.Batch) error {
		morsel := int64(spotOf(b).Morsel)
		b = b.With(slices.Clone(b.Cols))
		for i, u := range t.uses {
			if len(u.demands) == 0 {
				continue
			}
			err := t.check(b, i, conversions[i], seen[i], morsel >= t.misfitAt.Load())
			if err != nil && !slices.ContainsFunc(u.demands, func(d *demand) bool { return !d.certain }) {
				return b.Explain(t.in.schema.Columns[i].Name, err)
			} else if err != nil {
				lower(&t.misfitAt, morsel)
			}
		}
		if morsel >= t.misfitAt.Load() {
			return nil
		}
		err := emit(b)
		if errors.Is(err, flow.ErrEnough) {
			lower(&t.stoppedAt, morsel)
		}
		return err
	}
}

func (t *typing) check(b *flow.Batch, i int, conversion *demand, evidence *cells.Evidence, lost bool) error {
	text := b.Cols[i].Flat(b.Arena)
	var watch *cells.Watch
	if evidence != nil {
		watch = &cells.Watch{Evidence: evidence, Spot: spotOf(b)}
	}
	for _, d := range t.uses[i].demands {
		// Only a declared type or a guess that must stand can be wrong unnoticed.
		needed := d == conversion || conversion == nil && (d.reading.IsDeclared() || !d.certain)
		if lost || !needed || d.reading.IsText() {
			continue
		}
		converted, err := d.reading.Convert(b.Arena, text, watch)
		watch = nil
		if err != nil {
			return err
		}
		if d == conversion {
			b.Cols[i] = converted
		}
	}
	if watch != nil {
		evidence.Observe(b.Arena, text, watch.Spot)
	}
	return nil
}

func lower(least *atomic.Int64, to int64) {
	for old := least.Load(); to < old && !least.CompareAndSwap(old, to); {
		old = least.Load()
	}
}
