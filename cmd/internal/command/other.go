package command

import "github.com/swivel-etl/swivel/kernels/plan"

// TakeOther says, before Job.Add, that the second input of s is not files. The front end
// gives it to the function that is returned, before Job.Open.
func (s *Stage) TakeOther() func(other plan.Source) error {
	s.With = nil
	return func(other plan.Source) (err error) {
		s.step, err = s.stepWith(other)
		return err
	}
}
