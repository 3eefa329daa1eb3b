//go:build !purego && !checked

package variant

import "golang.org/x/sys/cpu"

// HasVectors is set if the processor can run the assembly.
var HasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT && cpu.X86.HasPCLMULQDQ && cpu.X86.HasAES

// HasWide is set if it can also run that for AVX-512. Those with VBMI2 no longer slow their clock for it.
var HasWide = HasVectors && cpu.X86.HasAVX512 && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2
