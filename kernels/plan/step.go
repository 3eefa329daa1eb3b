package plan

import "slices"

// A Step is an operation that has not yet seen its input.
type Step interface {
	// Plan adds the step's nodes after in, and returns the one whose rows go on.
	// It has no other effect, as a plan is dropped when a guess at a type is.
	Plan(in *Node) (*Node, error)
}

// StepFunc makes a Step of its Plan method.
type StepFunc func(in *Node) (*Node, error)

// Plan calls f.
func (f StepFunc) Plan(in *Node) (*Node, error) { return f(in) }

// Sequence returns the step that is steps, one after another.
func Sequence(steps ...Step) Step { return sequence(steps) }

type sequence []Step

func (s sequence) Plan(in *Node) (_ *Node, err error) {
	for i, step := range s {
		if in.Blocking {
			in.next = append(in.next, s[i:]...)
			break
		}
		if in, err = planWithFields(step, in); err != nil {
			return nil, err
		}
	}
	return in, nil
}

// Branch returns a step that sends its input through steps, which end in an
// output, and passes the same input on.
func Branch(steps ...Step) Step { return branch(steps) }

type branch []Step

func (b branch) Plan(in *Node) (*Node, error) {
	_, err := sequence(b).Plan(in)
	return in, err
}

// Cutting marks a step that calls Node.CutText. Until the last such step is
// planned, an option may name a column that does not exist yet.
func Cutting(step Step) Step { return cutting{step} }

type cutting struct{ Step }

func anyCutting(steps []Step) bool {
	return slices.ContainsFunc(steps, func(step Step) bool {
		switch step := step.(type) {
		case sequence:
			return anyCutting(step)
		case branch:
			return anyCutting(step)
		}
		_, is := step.(cutting)
		return is
	})
}

// Head returns a step that passes on the first rows rows. Reading stops there,
// unless an earlier output needs the rest.
func Head(rows int64) Step { return head(rows) }

type head int64

func (h head) Plan(in *Node) (*Node, error) {
	n := in.Then("head")
	n.Limit = new(int64(h))
	return n, nil
}

func isHead(step Step) bool {
	_, is := step.(head)
	return is
}
