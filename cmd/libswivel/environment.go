//go:build cgo && unix

package main

// extern char **environ;
import "C"

import (
	"os"
	"strings"
	"sync"
	"unsafe"
)

var environmentMu sync.Mutex

// swivelGoEnvironment gives Go the variables that the host has now. Go would keep those that
// the process started with, and so send to the wrong S3 endpoint, or with the wrong keys.
//
//export swivelGoEnvironment
func swivelGoEnvironment() {
	environmentMu.Lock()
	defer environmentMu.Unlock()
	host := map[string]string{}
	for entry := C.environ; entry != nil && *entry != nil; entry = (**C.char)(unsafe.Add(unsafe.Pointer(entry), unsafe.Sizeof(*entry))) {
		name, value, _ := strings.Cut(C.GoString(*entry), "=")
		if _, repeated := host[name]; !repeated {
			host[name] = value
		}
	}
	// Go passes its changes on to the host, which has them already. They fail only for names that nothing can look up.
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if _, kept := host[name]; !kept {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range host {
		if old, found := os.LookupEnv(name); !found || old != value {
			_ = os.Setenv(name, value)
		}
	}
}
