package jsonplan

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A step has the keys of one step of a plan that have not yet been taken.
type step map[string]json.RawMessage

// Parse reads a step, or an array of steps.
func Parse(text string) (*Plan, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		text = "[" + text + "]"
	}
	var steps []step
	if err := json.Unmarshal([]byte(text), &steps); err != nil || len(steps) == 0 {
		return nil, fault.Usagef(`a plan is JSON such as [{"command": "head", "rows": 5}], and not %s`, fault.Quote(text))
	}
	p := new(Plan)
	for _, given := range steps {
		if err := p.parseStep(given); err != nil {
			return nil, err
		}
	}
	p.job.Input.CSV.Copy = !slices.ContainsFunc(p.job.Stages, func(s *command.Stage) bool { return !s.Copies })
	for _, in := range p.job.Inputs() {
		if err := in.CSV.Check(); err != nil {
			return nil, err
		}
	}
	return p, p.job.Prepare()
}

func (p *Plan) parseStep(given step) error {
	var name string
	if _, err := given.take(options.Text(&name, "command", "", "")); err != nil {
		return err
	}
	if p.report != nil {
		return fault.Usagef("%s cannot follow %s, which ends a plan", fault.Quote(name), p.job.Stages[len(p.job.Stages)-1].Name)
	}
	p.report = reports[name]
	c, err := command.Find(name)
	if err != nil && p.report == nil {
		return err
	} else if err != nil {
		// A report that only a plan has passes its rows on, as convert does.
		c = &command.Command{Name: name, Copies: true, Define: func(*command.Stage) ([]options.Flag, func() error) { return nil, nil }}
	}
	s := p.job.NewStage(c)
	_, ownErr := given.take(slices.Concat(s.OwnFlags, p.job.Run.Flags())...)
	pathFlags, pathErr := given.take(options.Repeated(&p.job.Input.Paths, "input", "", ""))
	readFlags, readErr := given.take(s.InputFlags...)
	writeFlags, writeErr := given.take(s.OutputFlags...)
	if err := cmp.Or(ownErr, pathErr, readErr, writeErr); err != nil {
		return err
	}
	if len(given) > 0 {
		return p.unknownKey(s, slices.Min(slices.Collect(maps.Keys(given))))
	}
	p.readFlags = append(p.readFlags, pathFlags...)
	if s.With == nil {
		p.readFlags = append(p.readFlags, readFlags...)
	}
	if err := p.job.Add(s); err != nil {
		return err
	}
	if len(writeFlags) > 0 && len(s.Outputs()) == 0 {
		return fault.Usagef("%s says how to write, and %s has no output path", writeFlags[0], name)
	}
	return nil
}

// take sets those of flags that s has, removes them from it, and returns their names.
func (s step) take(flags ...options.Flag) (names []string, err error) {
	for _, f := range flags {
		value, ok := s[f.Key()]
		delete(s, f.Key())
		if !ok || string(value) == "null" {
			continue
		}
		if err := f.SetJSON(value); err != nil {
			return nil, fault.Usagef("%s cannot be %s: %v", f.Key(), fault.Quote([]byte(value)), err)
		}
		names = append(names, f.Key())
	}
	return names, nil
}

func (p *Plan) unknownKey(s *command.Stage, key string) error {
	var names []string
	for _, f := range slices.Concat(s.OwnFlags, s.OutputFlags, s.InputFlags, p.job.Run.Flags()) {
		names = append(names, f.Key())
	}
	if nearest := options.Nearest(key, names); nearest != "" {
		return fault.Usagef("%s has no option %s; did you mean %s?", s.Name, fault.Quote(key), nearest)
	}
	own := strings.Join(names[:len(s.OwnFlags)], ", ")
	return fault.Usagef("%s has no option %s; it has %s", s.Name, fault.Quote(key), strings.TrimPrefix(own+", and those of input, output and the run", ", and "))
}
