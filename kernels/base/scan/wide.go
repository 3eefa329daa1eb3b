package scan

import "github.com/swivel-etl/swivel/kernels/base/internal/variant"

// WideVectors is Vectors for the loops that need AVX-512.
func WideVectors() bool { return variant.Vectors && variant.Wide }
