package jsonplan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A step has the keys of one step of a plan that have not yet been taken.
type step map[string]json.RawMessage

// Parse reads a step, or an array of steps. The plan's errors and notes name options in spelling.
func Parse(text string, spelling fault.Spelling) (*Plan, error) {
	p := &Plan{spelling: spelling}
	if err := p.parse(text); err != nil {
		return nil, p.respell(redact(err, text))
	}
	return p, nil
}

// redact keeps the secrets of a plan's URLs out of an error that quotes some of its text.
func redact(err error, text string) error {
	urls := regexp.MustCompile(`\w+://[^"]*`).FindAllString(text, -1)
	if message := storage.Redact(err.Error(), urls); message != err.Error() {
		return fault.Usagef("%s", message)
	}
	return err
}

func (p *Plan) parse(text string) error {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		text = "[" + text + "]"
	}
	var steps []step
	if err := json.Unmarshal([]byte(text), &steps); err != nil || len(steps) == 0 {
		return fault.Usagef(`a plan is JSON such as [{"command": "head", "rows": 5}], and not %s`, fault.Quote(text))
	}
	for _, given := range steps {
		if err := p.parseStep(given); err != nil {
			return err
		}
	}
	p.job.Input.CSV.Copy = onlyCopies(p.job.Stages)
	for _, in := range p.job.Inputs() {
		if err := in.CSV.Check(); err != nil {
			return err
		}
	}
	return p.job.Prepare(flow.WithSettings(context.Background(), p.job.Run.Settings))
}

// onlyCopies reports whether stages change no row. The head before a preview
// does not count, as a preview must show the rows that the plan would give.
func onlyCopies(stages []*command.Stage) bool {
	if n := len(stages); n >= 2 && stages[n-1].Name == "preview" && stages[n-2].Name == "head" {
		stages = stages[:n-2]
	}
	return !slices.ContainsFunc(stages, func(s *command.Stage) bool { return !s.Copies })
}

func (p *Plan) parseStep(given step) error {
	var name string
	if _, err := p.take(given, options.Text(&name, "command", "", "")); err != nil {
		return err
	}
	if p.report != nil {
		return fault.Usagef("%s cannot follow %s, which ends a plan", fault.Quote(name), p.job.Stages[len(p.job.Stages)-1].Name)
	}
	p.report = reports[name]
	c, err := command.Find(name)
	if err != nil && p.report == nil {
		return err
	}
	if err != nil {
		// A report that only a plan has passes its rows on, as convert does.
		c = &command.Command{Name: name, Copies: true, Define: func(*command.Stage) ([]options.Flag, func() error) { return nil, nil }}
	}
	if err := p.takeUpstream(given); err != nil {
		return err
	}
	s := p.job.NewStage(c)
	hasOther := s.With != nil
	if hasOther && strings.HasPrefix(string(given["with"]), "{") {
		if err := p.takeStream(given, s); err != nil {
			return err
		}
	}
	streamFlags := []options.Flag{options.Toggle(&p.holdsInput, "hold-input", ""), options.Toggle(&p.sharesInput, "share-input", "")}
	_, ownErr := p.take(given, slices.Concat(s.OwnFlags, p.job.Run.Flags(), streamFlags)...)
	pathFlags, pathErr := p.take(given, options.Repeated(&p.job.Input.Paths, "input", "", ""))
	readFlags, readErr := p.take(given, s.InputFlags...)
	writeFlags, writeErr := p.take(given, s.OutputFlags...)
	if err := cmp.Or(ownErr, pathErr, readErr, writeErr); err != nil {
		return err
	}
	if len(given) > 0 {
		return p.unknownKey(s, slices.Min(slices.Collect(maps.Keys(given))))
	}
	if len(pathFlags) > 0 && slices.Contains(p.readFlags, "input") {
		return fault.Usagef("two steps have %s; name all the inputs in the first", p.spelling.Name("input"))
	}
	p.readFlags = append(p.readFlags, pathFlags...)
	switch {
	case hasOther && s.With == nil && len(readFlags) > 0:
		return fault.Usagef("%s says how to read files, and %s is not a file", p.spelling.Name(readFlags[0]), p.spelling.Name("with"))
	case !hasOther:
		p.readFlags = append(p.readFlags, readFlags...)
	}
	if err := p.job.Add(s); err != nil {
		return err
	}
	if len(writeFlags) > 0 && len(s.Outputs()) == 0 {
		return fault.Usagef("%s says how to write, and %s has no output path", p.spelling.Name(writeFlags[0]), name)
	}
	return nil
}

// takeUpstream takes the plans whose rows come as streams, as no output may replace what they read.
func (p *Plan) takeUpstream(given step) error {
	var plans []json.RawMessage
	if value, ok := given["upstream"]; ok && json.Unmarshal(value, &plans) != nil {
		return fault.Usagef("%s takes an array of plans, and not %s", p.spelling.Name("upstream"), fault.Quote([]byte(value)))
	}
	delete(given, "upstream")
	for _, text := range plans {
		other := &Plan{spelling: p.spelling}
		if err := other.parse(string(text)); err != nil {
			return err
		}
		p.job.Upstream = slices.Concat(p.job.Upstream, other.job.Inputs(), other.job.Upstream)
	}
	return nil
}

// takeStream takes a second input of the form {"stream": N}.
func (p *Plan) takeStream(given step, s *command.Stage) error {
	var with map[string]int
	err := json.Unmarshal(given["with"], &with)
	number, ok := with["stream"]
	if err != nil || !ok || len(with) > 1 || number < 0 {
		return fault.Usagef(`%s takes paths, or a stream's number as in {"stream": 0}, and not %s`, p.spelling.Name("with"), fault.Quote([]byte(given["with"])))
	}
	if slices.ContainsFunc(p.others, func(o other) bool { return o.number == number }) {
		return fault.Usagef("two steps would read stream %d", number)
	}
	delete(given, "with")
	p.others = append(p.others, other{number, s.TakeOther()})
	return nil
}

// take sets those of flags that s has, removes them from it, and returns their names.
func (p *Plan) take(s step, flags ...options.Flag) (names []string, err error) {
	for _, f := range flags {
		value, ok := s[f.Key()]
		delete(s, f.Key())
		if !ok || string(value) == "null" {
			continue
		}
		if err := cmp.Or(checkNotEmpty(f.Name, value), f.SetJSON(value)); err != nil {
			return nil, fault.Usagef("%s cannot be %s: %v", p.spelling.Name(f.Name), fault.Quote([]byte(value)), err)
		}
		names = append(names, f.Name)
	}
	return names, nil
}

// checkNotEmpty refuses an empty array where it would pass for no flag, and so make
// every column, or take the first row for a header.
func checkNotEmpty(flag string, value json.RawMessage) error {
	var items []json.RawMessage
	if (flag == "in" || flag == "names") && json.Unmarshal(value, &items) == nil && len(items) == 0 {
		return errors.New("it takes at least one column; leave it out for its default")
	}
	return nil
}

func (p *Plan) unknownKey(s *command.Stage, key string) error {
	var names []string
	for _, f := range slices.Concat(s.OwnFlags, s.OutputFlags, s.InputFlags, p.job.Run.Flags()) {
		names = append(names, f.Name)
	}
	if nearest := options.Nearest(strings.ReplaceAll(key, "_", "-"), names); nearest != "" {
		return fault.Usagef("%s has no option %s; did you mean %s?", s.Name, fault.Quote(key), p.spelling.Name(nearest))
	}
	own := ""
	for _, f := range s.OwnFlags {
		own += p.spelling.Name(f.Name) + ", "
	}
	return fault.Usagef("%s has no option %s; it has %sthe options of input, output and the run", s.Name, fault.Quote(key), own)
}
