package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart's measures, in pixels. Workloads fill two columns, row by row.
const (
	margin, headHeight    = 20, 88
	panelWidth, nameWidth = 440, 104
	barLength, barPitch   = 270, 15
	panelHead, panelGap   = 8, 28
)

const ownColour, peerColour, ink, faintInk = "#0b6bcb", "#aab2bb", "#1c2128", "#57606a"

type canvas struct{ strings.Builder }

func (c *canvas) text(x, y int, attributes, text string) {
	fmt.Fprintf(&c.Builder, "<text x=\"%d\" y=\"%d\" %s>%s</text>\n", x, y, attributes, html.EscapeString(text))
}

// chart draws a panel of bars for each workload, each on a scale of its own.
func (r report) chart() string {
	var c canvas
	results, y := r.measured(), headHeight
	for pair := range slices.Chunk(results, 2) {
		bars := 0
		for i, result := range pair {
			r.panel(&c, margin+i*panelWidth, y, result)
			bars = max(bars, len(result.Runs))
		}
		y += panelHead + bars*barPitch + panelGap
	}
	title := fmt.Sprintf("Suite %s: seconds, shorter is better", r.Suite)
	againstPeers := slices.DeleteFunc(results, func(result result) bool { return !result.Runs[len(result.Runs)-1].Peer })
	if mean, count := meanRatio(againstPeers); count > 0 {
		title += fmt.Sprintf(". swivel is %.1fx the fastest peer (geometric mean of %d)", mean, count)
	}
	c.text(margin, 30, `font-size="16" font-weight="bold"`, title)
	c.text(margin, 50, `fill="`+faintInk+`"`, r.conditions()+". Each panel has its own scale.")
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="11" fill="%s">`+"\n<title>%s</title>\n"+
		`<rect width="100%%" height="100%%" fill="white"/>`+"\n%s</svg>\n",
		2*panelWidth+margin, y-panelHead, ink, html.EscapeString(title), c.String())
}

func (r report) panel(c *canvas, x, y int, result result) {
	c.text(x, y, `font-size="13" font-weight="bold"`, result.Workload)
	corner := `font-size="13" font-weight="bold" text-anchor="end" fill="` + ownColour + `"`
	if ratio, ok := result.ratio(); len(result.Faults) > 0 {
		c.text(x+nameWidth+barLength, y, corner, "fault")
	} else if ok {
		c.text(x+nameWidth+barLength, y, corner, fmt.Sprintf("%.1fx", ratio))
	}
	longest := 0.0
	for _, run := range result.Runs {
		longest = max(longest, run.Seconds)
	}
	for i, run := range result.Runs {
		top, colour, length, caption := y+panelHead+i*barPitch, peerColour, 0, "failed"
		if i == 0 {
			colour = ownColour
		}
		if run.Error == "" {
			length, caption = max(int(barLength*run.Seconds/longest+0.5), 1), seconds(run.Seconds)
		}
		c.text(x, top+10, `fill="`+faintInk+`"`, r.title(run.Label))
		fmt.Fprintf(&c.Builder, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n", x+nameWidth, top, length, barPitch-3, colour)
		c.text(x+nameWidth+length+5, top+10, "", caption)
	}
}
