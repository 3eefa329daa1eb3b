package jsonplan

import (
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

func TestErrorsOfAPlanShowNoSecret(t *testing.T) {
	const url = "http://ann:hunter2@127.0.0.1:1/a.csv?sig=hunter2"
	for _, plan := range []string{
		`{"command": "head", "rows": "` + url + `"}`,
		`{"command": "` + url + `"}`,
		`{"input": "` + url + `", "command": "head"`,
		`{"command": "head", "output": "` + url + `"}`,
	} {
		if _, err := Parse(plan, fault.JSON); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s gave the error %v", plan, err)
		}
	}
}
