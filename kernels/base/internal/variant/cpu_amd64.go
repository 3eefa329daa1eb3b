//go:build !purego && !checked

package variant

import "golang.org/x/sys/cpu"

// HasVectors is set if the processor can run the assembly.
var HasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT && cpu.X86.HasPCLMULQDQ && cpu.X86.HasAES
