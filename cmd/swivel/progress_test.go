package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/kernels/flow"
)

func TestTheBarClearsItsLine(t *testing.T) {
	var screen bytes.Buffer
	j := &job{stderr: &screen}
	j.settings.Stats = new(flow.Stats)
	j.settings.Stats.BytesToRead.Store(1000)
	j.settings.Stats.BytesRead.Store(400)
	done := make(chan struct{})
	close(done)
	j.drawProgress(done)
	if got := screen.String(); !strings.Contains(got, "reading  40%") || !strings.HasSuffix(got, "\x1b[2K\r") {
		t.Errorf("the terminal got %q", got)
	}
}
