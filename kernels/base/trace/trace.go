// Package trace records the tasks of a run, with the processor time that each took
// and what it waited for, so that bench/simulate can replay them on more cores.
//
// Times come from each thread's own processor clock, so they leave out waiting, and a run
// with more workers than cores can be recorded. A task keeps its thread, whose id is how a
// call finds its task. Until Start is called, every function only tests one variable.
package trace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"time"
)

// An Op is what a task does at the end of a Step.
type Op int

// The comments say what the fields of the Step hold.
const (
	OpNone      Op = iota
	OpPass         // runs Tasks as morsels on N workers, with a backlog of Bytes, and MostBytes for all that waits
	OpScanned      // Scan.Next has returned; N morsels may run at once
	OpSubmit       // queues a part of Bytes for sink ID, perhaps the Last of its morsel; Tasks has one for each lane
	OpSpawn        // queues the one of Tasks as a job
	OpAwaitTurn    // waits for turn ID
	OpLeaveTurn    // lets the next morsel have turn ID
	OpParallel     // runs Tasks on N threads, and waits for them
	OpGo           // starts the one of Tasks on a thread of its own
	OpLock         // takes mutex ID
	OpUnlock       // releases it
	OpSignal       // makes event ID happen
	OpWait         // waits for it
)

// A Step is a stretch of computing, and then an Op.
type Step struct {
	// Name is an index into Record.Names.
	Name                    int
	Time                    time.Duration
	Op                      Op     `json:",omitempty"`
	Last                    bool   `json:",omitempty"`
	ID, N, Bytes, MostBytes int    `json:",omitempty"`
	Tasks                   []Task `json:",omitempty"`
}

// A Task is a morsel, one lane's call of a part, a job, or all that a goroutine does.
type Task []*Step

// A Record is a whole run.
type Record struct {
	Names []string
	Main  Task
	// Time is the processor time of the whole process, in tasks or not.
	Time time.Duration
}

// A Span is a task that is running. Its methods do nothing on a nil Span.
type Span struct {
	steps Task
	name  int
	// since is the thread's clock when the present step began, less any tasks run inside it.
	since time.Duration
	began time.Duration
	outer *Span
	// The task goes to parent.Tasks[index].
	parent *Step
	index  int
}

type event struct {
	key    any
	number int
}

// recording is set before any other goroutine of a run starts, and never again.
var recording *recorder

type recorder struct {
	mu      sync.Mutex
	running map[int]*Span // by thread
	ids     map[event]int
	nameIDs map[string]int
	names   []string
}

// Start begins the recording, with the caller as its main task. The caller then calls stop,
// which writes the Record as JSON, and after it the processor time that the process has taken.
func Start() (stop func(io.Writer) error, err error) {
	if !Supported {
		return nil, errors.New("tasks can be recorded only on Linux")
	}
	r := &recorder{running: map[int]*Span{}, ids: map[event]int{}, nameIDs: map[string]int{}}
	recording = r
	root := new(Step)
	main := root.Begin(0, "start-up")
	main.since -= ProcessTime()
	Rename("planning")
	return func(to io.Writer) error {
		main.End()
		r.mu.Lock()
		defer r.mu.Unlock()
		encoder := json.NewEncoder(to)
		err := encoder.Encode(Record{Names: r.names, Main: root.Tasks[0], Time: ProcessTime()})
		return errors.Join(err, encoder.Encode(ProcessTime()))
	}, nil
}

// Recording reports whether Start has been called.
func Recording() bool { return recording != nil }

// nameOf takes a string, a function, or a value whose type is the name.
func (r *recorder) nameOf(what any) int {
	name, isString := what.(string)
	if value := reflect.ValueOf(what); value.Kind() == reflect.Func {
		name, _, _ = strings.Cut(path.Base(runtime.FuncForPC(value.Pointer()).Name()), ".func")
		if kind := value.Type().Name(); kind != "" {
			name = kind + " of " + name
		}
	} else if !isString {
		name = fmt.Sprintf("%T", what)
	}
	id, known := r.nameIDs[name]
	if !known {
		id = len(r.names)
		r.nameIDs[name], r.names = id, append(r.names, name)
	}
	return id
}

func (r *recorder) idOf(e event) int {
	if r.ids[e] == 0 {
		r.ids[e] = len(r.ids) + 1
	}
	return r.ids[e]
}

// inTask calls change with the caller's task, if it has one.
func (r *recorder) inTask(change func(*Span)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if span := r.running[threadID()]; span != nil {
		change(span)
	}
}

// cut ends the present step of s with the Op of step.
func (s *Span) cut(step Step) *Step {
	now := threadTime()
	step.Name, step.Time, s.since = s.name, now-s.since, now
	s.steps = append(s.steps, &step)
	return &step
}

// Add ends the present step of the caller's task with the Op of step. It returns
// the step as it is recorded, for Begin, or nil if nothing is.
func Add(step Step) (added *Step) {
	if recording != nil {
		recording.inTask(func(s *Span) { added = s.cut(step) })
	}
	return added
}

// Begin starts s.Tasks[index] on the calling goroutine, named after what: a string,
// a function or a type. A task that is running there pauses until End. S may be nil.
func (s *Step) Begin(index int, what any) *Span {
	if s == nil {
		return nil
	}
	return recording.begin(s, index, what)
}

func (r *recorder) begin(parent *Step, index int, what any) *Span {
	runtime.LockOSThread()
	r.mu.Lock()
	defer r.mu.Unlock()
	thread := threadID()
	span := &Span{name: r.nameOf(what), outer: r.running[thread], parent: parent, index: index, began: threadTime()}
	span.since, r.running[thread] = span.began, span
	return span
}

// End ends the task.
func (s *Span) End() {
	if s != nil {
		recording.inTask((*Span).end)
		runtime.UnlockOSThread()
	}
}

func (s *Span) end() {
	s.cut(Step{})
	for len(s.parent.Tasks) <= s.index {
		s.parent.Tasks = append(s.parent.Tasks, nil)
	}
	s.parent.Tasks[s.index], recording.running[threadID()] = s.steps, s.outer
	if s.outer != nil {
		s.outer.since += s.since - s.began
	}
}

// Rename names what the caller's task does from now on, as Begin does.
func Rename(what any) {
	if recording != nil {
		recording.inTask(func(s *Span) {
			s.cut(Step{})
			s.name = recording.nameOf(what)
		})
	}
}

// Yield lets every other worker go first. If each does so once it has a morsel, all
// have one in flight, and none falls far behind, as if each had a core.
func Yield() {
	if recording != nil {
		runtime.Gosched()
	}
}
