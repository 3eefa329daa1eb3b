package trace

import (
	"path"
	"runtime"
	"sync"
)

// A Mutex is a sync.Mutex that a replay honours. It is for locks that are held
// over real work, such as a write to a file.
type Mutex struct {
	mu sync.Mutex
	// section is that of the holder.
	section Section
}

// Lock is that of sync.Mutex.
func (m *Mutex) Lock() {
	m.mu.Lock()
	m.section = Enter(OpLock, m)
}

// TryLock is that of sync.Mutex.
func (m *Mutex) TryLock() bool {
	if !m.mu.TryLock() {
		return false
	}
	m.section = Enter(OpLock, m)
	return true
}

// Unlock is that of sync.Mutex, for the goroutine that took the lock.
func (m *Mutex) Unlock() {
	m.section.Leave(OpUnlock)
	m.mu.Unlock()
}

// A Section is a stretch of a task that runs beside no other of the same key.
type Section struct{ id, outerName int }

// Enter records op on key, and names the work that follows after the caller's caller.
func Enter(op Op, key any) (section Section) {
	if recording == nil {
		return section
	}
	caller, _, _, _ := runtime.Caller(2)
	recording.inTask(func(s *Span) {
		section = Section{recording.idOf(event{key: key}), s.name}
		s.cut(Step{Op: op, ID: section.id})
		s.name = recording.nameOf("one at a time in " + path.Base(runtime.FuncForPC(caller).Name()))
	})
	return section
}

// Leave records op on the key of the section, and ends it.
func (c Section) Leave(op Op) {
	if c.id != 0 {
		recording.inTask(func(s *Span) {
			s.cut(Step{Op: op, ID: c.id})
			s.name = c.outerName
		})
	}
}

// Signal records an event that another task waits for. It comes just before the real
// signal, such as a send. Key is a pointer or a channel, and number tells its events apart.
func Signal(key any, number int) {
	if recording != nil {
		recording.inTask(func(s *Span) { s.cut(Step{Op: OpSignal, ID: recording.idOf(event{key, number})}) })
	}
}

// Waited records that the caller could not go on before an event. It comes just after
// the real wait, and does nothing if the event has had no Signal.
func Waited(key any, number int) {
	if recording != nil {
		recording.inTask(func(s *Span) {
			if id := recording.ids[event{key, number}]; id != 0 {
				s.cut(Step{Op: OpWait, ID: id})
			}
		})
	}
}

// Go runs work on a new goroutine, as a task.
func Go(name string, work func()) {
	step := Add(Step{Op: OpGo})
	go func() {
		defer step.Begin(0, name).End()
		work()
	}()
}
