//go:build !(amd64 || arm64) || purego

package bulk

func extremesFast[T Number](values []T) (least, greatest T, done int) { return values[0], values[0], 0 }

func lengthsFast([]int32, []int32) (sum int, longest int32, done int) { return 0, 0, 0 }

func spansFast([]int32, []int32, []bool, []int32, int) (done int) { return 0 }

func ranksFast([]int32, []bool) (next int32, done int) { return 0, 0 }

func wholeTurns(int) int { return 0 }

func tableVector(*Table, []int32, []int32, int) {}
