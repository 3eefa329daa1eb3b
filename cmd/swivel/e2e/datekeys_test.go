package e2e_test

import "testing"

func TestDateKeysEqualDates(t *testing.T) {
	for _, format := range []string{"csv", "parquet"} {
		f := newFolder(t)
		f.write("t.csv", "d,v,day\n02-02-2024,1,2024-02-02\n13-01-2024,2,2024-02-02\n")
		f.output(words("convert t.csv --partition-by d -o t --format " + format)...)
		for _, where := range []string{
			"d = 2024-02-02", "d = date '2024-02-02'", "d in (2024-02-02, 2025-01-01)", "d != 2024-01-13",
			"d = '02-02-2024'", "d != '13-01-2024'", `d = "day"`, "d > 2024-01-20",
		} {
			f.equal(f.output("filter", "t", "--where", where, "then", "select", "-c", "d,v"), "d,v\n02-02-2024,1\n")
		}
		f.swivel("filter", "t/d=02*", "--where", "d = 2024-02-02").exits(1, "--date-format dmy")
		f.equal(f.output("filter", "t/d=02*", "--date-format", "dmy", "--where", "d = 2024-02-02", "then", "select", "-c", "v"), "v\n1\n")
	}
}
