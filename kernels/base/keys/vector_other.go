//go:build !amd64 || purego

package keys

func (t *Table) lookUp(ids []int32, keys []Key, data []byte) (all bool) {
	return t.lookUpPortable(ids, keys, data)
}

func hashKeys(keys []Key) { hashKeysPortable(keys) }

func encodeSpans(keys []Key, text []byte, starts, ends []int32) {
	encodeSpansPortable(keys, text, starts, ends)
}

func (t *Table) addSimple(_ []int32, e Encoded, positions, _ []int32) (done int) {
	return t.addSimplePortable(e, positions)
}

func putPairs(slots, pairs []uint64, homes, fresh []int32) int {
	return putPairsPortable(slots, pairs, homes, fresh)
}
