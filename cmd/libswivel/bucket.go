package main

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/expr"
)

// key_hash is how swivel.spark sends equal keys to one task. Unlike the hash of
// the key table, it is the same in every process that has this version of the library.
func init() {
	err := expr.Register(expr.Function{
		Name: "key_hash", Usage: "key_hash(key, ...)", Takes: []expr.Param{expr.Any}, Returns: arrow.PrimitiveTypes.Int64, SeesNulls: true,
		Loop: func(in *expr.Input) (*vec.Vector, error) {
			packed, hashes := keys.Encode(in.Arena, in.Args...).Pack(in.Arena), mem.Make[int64](in.Arena, in.Rows)
			for row := range hashes {
				hashes[row] = int64(xxh3.Hash(packed.Text(row)) >> 1)
			}
			return vec.Of(arrow.PrimitiveTypes.Int64, hashes, nil), nil
		},
	})
	if err != nil {
		panic(err)
	}
}
