package command

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// pairOptions are those of a kernel that only shows its second input.
type pairOptions struct{ seen *[]string }

func (o pairOptions) StepWith(other plan.Source) (plan.Step, error) {
	if other != nil {
		*o.seen = other.Schema().Names()
	}
	return plan.Head(1), nil
}

// pairJob returns a job over left.csv, with one stage that has the flags name=value.
func pairJob(t *testing.T, seen *[]string, flags ...string) (*Job, error) {
	t.Helper()
	j := &Job{Input: options.Input{Paths: []string{"left.csv"}}}
	s := j.NewStage(&Command{Name: "pair", Define: kernelWith("", func(o *pairOptions) []options.Flag {
		o.seen = seen
		return nil
	})})
	all := slices.Concat(s.OwnFlags, s.InputFlags, s.OutputFlags)
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		if err := all[slices.IndexFunc(all, func(f options.Flag) bool { return f.Name == name })].Set(value); err != nil {
			t.Fatal(err)
		}
	}
	if err := j.Add(s); err != nil {
		return nil, err
	}
	return j, j.Prepare(t.Context())
}

func TestASecondInput(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"left.csv": "a,b\n1,2\n", "right.csv": "3,4\n"} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	var seen []string
	j, err := pairJob(t, &seen, "with=right.csv", "names=c,d")
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	if _, err := j.Open(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(slices.Concat(j.Source.Schema().Names(), seen), ""); got != "abcd" {
		t.Errorf("the columns of the two inputs are %s, want abcd", got)
	}

	for flags, want := range map[string]string{
		"names=c":                          "needs its second input",
		"with=right.csv output=right.csv":  "input",
		"with=right.csv bad-rows=left.csv": "input",
	} {
		if _, err := pairJob(t, &seen, strings.Fields(flags)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want an error with %q", flags, err, want)
		}
	}
}

func TestFindSuggests(t *testing.T) {
	for typed, want := range map[string]string{
		"pivto": "did you mean pivot?", "gruop": "did you mean group?", "sel": "did you mean select?", "HEAD": "did you mean head?",
		"melt": "did you mean unpivot?", "sales.csv": "the commands are convert, ",
	} {
		if _, err := Find(typed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", typed, err, want)
		}
	}
}
