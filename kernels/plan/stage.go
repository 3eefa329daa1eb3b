package plan

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A stage is a source and the steps that are left for it. It runs those up to
// the first that blocks, and outlives attempts.
type stage struct {
	source Source
	steps  []Step
	// known has the evidence of all the values of a column, once they have been seen.
	known map[columnID]*cells.Evidence
	// first is set if source is the run's own input. Only then can an attempt be made again.
	first bool
	// dry is set if the stage is planned and not run, so that no step may start.
	dry bool
	// promised is set once a caller has been told the types of the result.
	promised bool
	// wide names the sums that are decimals; see Node.IsWide.
	wide []string
	// text and cut come from the earlier stages.
	text TextOptions
	cut  []string
}

func newStage(source Source, steps []Step) *stage {
	return &stage{source: source, steps: steps, known: map[columnID]*cells.Evidence{}, first: true}
}

// with returns s with more steps, and without what it has learnt for the old ones.
func (s *stage) with(steps ...Step) *stage {
	longer := *s
	longer.steps, longer.known = slices.Concat(s.steps, steps), map[columnID]*cells.Evidence{}
	longer.promised, longer.wide = false, nil
	return &longer
}

// build plans the steps, and then end, which may be nil, unless they block. See HeaderGuesser for its second try.
func (s *stage) build(env *flow.Env, end Step) (*graph, error) {
	g, err := s.buildOnce(env, end)
	guesser, mayHaveHeader := s.source.(HeaderGuesser)
	if !isUsageError(err) || !mayHaveHeader {
		return g, err
	}
	headed := s.with()
	headed.source = guesser.WithHeader()
	if headed.source == nil {
		return g, err
	}
	if _, stillWrong := headed.buildOnce(env, end); isUsageError(stillWrong) {
		return g, err
	}
	*s = *headed
	return s.buildOnce(env, end)
}

func (s *stage) buildOnce(env *flow.Env, end Step) (_ *graph, err error) {
	g := &graph{env: env, stage: s, cut: slices.Clone(s.cut), guesses: guesses{byKey: map[string]*guess{}, samples: map[int]*samples{}}}
	defer g.dropSamples()
	scan, steps := g.scan(s.source), s.steps
	if !s.first {
		scan.Schema.Text = s.text
	}
	// A head before any other step belongs to the scan, so that types are as if the input ended there.
	if len(steps) > 0 && isHead(steps[0]) {
		scan.Limit, steps = new(int64(steps[0].(head))), steps[1:]
	}
	if g.tail, err = sequence(steps).Plan(scan); err != nil {
		return g, err
	}
	if end != nil && !g.tail.Blocking {
		_, err = end.Plan(g.tail)
	}
	g.checkDeclared()
	return g, err
}

// plan builds the stage on guessed types if a wrong guess can be undone and
// mayGuess is set. Otherwise it scans the input for its types first.
func (s *stage) plan(env *flow.Env, end Step, mayGuess bool) (*graph, error) {
	// Records must not be read before the run, so their categories are found only now.
	if records, ok := s.source.(*described); ok {
		if err := records.findCategories(env.Context); err != nil {
			return nil, err
		}
	}
	for {
		g, err := s.buildProven(env, end, mayGuess)
		if err == nil {
			if err := g.checkTextOptions(); err != nil {
				return nil, err
			}
			if g.widenPrinted() {
				continue
			}
		}
		unsure := g.unsure()
		if len(unsure) == 0 || err == nil && mayGuess && g.canRiskGuesses() {
			return g, err
		}
		if err := g.settle(unsure, nil); err != nil {
			return nil, err
		}
	}
}

// runAll runs a later stage and those that follow it.
func (s *stage) runAll(env *flow.Env) error {
	for s != nil {
		g, err := s.plan(env, nil, false)
		if err != nil {
			return err
		}
		if s, err = g.execute(); err != nil {
			return err
		}
	}
	return nil
}

// buildDry plans the stage without reading more than samples.
func (s *stage) buildDry(env *flow.Env, end Step) (*graph, error) {
	dry := s.with()
	dry.dry = true
	return dry.buildProven(env, end, true)
}
