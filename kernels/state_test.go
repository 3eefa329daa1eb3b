package kernels_test

import (
	"testing"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A stateGauge drops every row, and then notes how much of the memory budget is still charged.
type stateGauge struct{ bytes *int64 }

func (g stateGauge) Step() (plan.Step, error) {
	return plan.StepFunc(func(in *plan.Node) (*plan.Node, error) {
		n := in.Then("gauge")
		n.Holds = true
		n.Open = func(env *flow.Env) (plan.Operator, error) {
			drop := func(*flow.Batch) (func() error, error) { return func() error { return nil }, nil }
			return plan.Operator{Sink: flow.Ordered(drop, func() error { return nil }), Rest: func() (flow.Scan, error) {
				*g.bytes = env.Budget.State()
				return nil, nil
			}}, nil
		}
		return n, nil
	}), nil
}

func TestStepsFreeTheirStateForLaterOnes(t *testing.T) {
	windowed := func(expression string) kernels.Options {
		return kernels.DeriveOptions{Expressions: list(expression), By: list("k")}
	}
	for name, step := range map[string]kernels.Options{
		"lag":         windowed("y = lag(x)"),
		"lead":        windowed("y = lead(x)"),
		"sum":         windowed("y = sum(x)"),
		"sort":        kernels.SortOptions{By: list("x")},
		"unique":      kernels.UniqueOptions{By: list("k")},
		"unique last": kernels.UniqueOptions{By: list("k"), Keep: "last"},
	} {
		trials(t, 3, func(t trial) {
			left := int64(-1)
			if _, err := t.run(tableOf("k x / 1 5 / 2 6 / 1 7", integers, integers), step, stateGauge{&left}); err != nil || left != 0 {
				t.Errorf("%s left %d bytes charged, with the error %v", name, left, err)
			}
		})
	}
}
