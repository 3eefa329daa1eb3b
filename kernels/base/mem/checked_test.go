//go:build checked

package mem

import "testing"

func TestAccessPastTheCapacityPanics(t *testing.T) {
	data, roomy := make([]byte, 8, 32), RawOf(make([]byte, 100))
	for name, access := range map[string]func(){
		"Byte":      func() { RawOf(data).Byte(32) },
		"SetByte":   func() { RawOf(data).SetByte(-1, 0) },
		"Word":      func() { RawOf(data).Word(25) },
		"SetWord":   func() { RawOf(data).SetWord(25, 0) },
		"Copy to":   func() { RawOf(data).Copy(1, roomy, 0, 1) },
		"Copy from": func() { roomy.Copy(0, RawOf(data), 1, 0) },
		"Eight":     func() { Eight(data, 25) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			access()
		})
	}
}
