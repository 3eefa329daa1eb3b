package cli

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/swivel-etl/swivel/kernels/flow"
)

func TestTheBarClearsItsLine(t *testing.T) {
	var screen bytes.Buffer
	j := &job{stderr: &screen}
	j.Run.Stats = new(flow.Stats)
	j.Run.Stats.BytesToRead.Store(1000)
	j.Run.Stats.BytesRead.Store(400)
	done := make(chan struct{})
	close(done)
	j.drawProgress(&lateWriter{Writer: &screen, from: time.Now().Add(time.Hour)}, done)
	if screen.Len() > 0 {
		t.Errorf("before its time, the terminal got %q", screen.String())
	}
	j.drawProgress(&lateWriter{Writer: &screen}, done)
	if got := screen.String(); !strings.Contains(got, "reading  40%") || !strings.HasSuffix(got, "\x1b[2K\r") {
		t.Errorf("the terminal got %q", got)
	}
}
