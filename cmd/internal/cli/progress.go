package cli

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/swivel-etl/swivel/cmd/internal/command"
)

// stopDrawing is set once the run has a bar. A signal may come at any time.
var stopDrawing atomic.Pointer[func()]

const redraw = 100 * time.Millisecond

// A lateWriter drops what comes before its time. A bar must follow the run
// from early on, or it takes all that was read before for its first moment's work.
type lateWriter struct {
	io.Writer
	from time.Time
}

func (w *lateWriter) Write(text []byte) (int, error) {
	if time.Now().Before(w.from) {
		return len(text), nil
	}
	return w.Writer.Write(text)
}

// hideProgress clears the bar, if there is one.
func hideProgress() {
	if stop := stopDrawing.Load(); stop != nil {
		(*stop)()
	}
}

// showProgress draws a bar on a terminal, from a second into the run until hideProgress.
func (j *job) showProgress() {
	if j.Run.Quiet || !isTerminal(j.stderr) || isTerminal(j.stdout) && j.printsRows() {
		return
	}
	done, cleared := make(chan struct{}), make(chan struct{})
	stopDrawing.Store(new(sync.OnceFunc(func() {
		close(done)
		select {
		case <-cleared:
		case <-time.After(time.Second): // A stopped terminal must not keep a signal from ending the run.
		}
	})))
	go func() {
		defer close(cleared)
		select {
		case <-time.After(redraw): // A short job need not make a bar.
			j.drawProgress(&lateWriter{Writer: j.stderr, from: time.Now().Add(time.Second - redraw)}, done)
		case <-done:
		}
	}()
}

// printsRows reports whether rows go to standard output while the job runs.
func (j *job) printsRows() bool {
	return slices.ContainsFunc(j.Stages, func(s *command.Stage) bool { return s.Survey == nil && slices.Contains(s.Outputs(), "-") })
}

func (j *job) drawProgress(out io.Writer, done <-chan struct{}) {
	stats := j.Run.Stats
	// A line that wraps cannot be drawn over.
	const widestBar, widestWords = 24, 48
	width := min(terminalWidth(j.stderr)-widestWords, widestBar)
	if width < 1 {
		return
	}
	var bar *progressbar.ProgressBar
	// Errors in drawing are ignored: the run matters more than its bar.
	defer func() { _ = bar.Clear() }()
	for pass, tick := int64(-1), time.Tick(redraw); ; {
		size, position, doing := stats.BytesToRead.Load(), stats.BytesRead.Load(), "reading"
		if position == 0 {
			size, position, doing = 0, stats.BytesWritten.Load(), "writing"
		}
		if now := stats.Passes.Load(); now != pass {
			pass = now
			if size == 0 {
				size = -1
			}
			bar = progressbar.NewOptions64(size, progressbar.OptionSetWriter(out), progressbar.OptionShowBytes(true),
				progressbar.OptionSetWidth(width), progressbar.OptionUseANSICodes(true), progressbar.OptionSetSpinnerChangeInterval(0))
		}
		if size > 0 && position >= size {
			position, doing = size-1, "finishing"
		}
		bar.Describe(doing)
		_ = bar.Set64(position)
		select {
		case <-tick:
		case <-done:
			return
		}
	}
}
