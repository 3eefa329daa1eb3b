package storage_test

import (
	"archive/zip"
	"bytes"
	"hash/crc32"
	"io/fs"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func (f *fixture) buildZip(add func(w *zip.Writer)) string {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	w.RegisterCompressor(zstd.ZipMethodWinZip, zstd.ZipCompressor())
	add(w)
	f.must(w.Close())
	return data.String()
}

// zipped returns an archive of names and contents, given in turn.
func (f *fixture) zipped(method uint16, members ...string) string {
	return f.buildZip(func(w *zip.Writer) {
		for i := 0; i < len(members); i += 2 {
			member, err := w.CreateHeader(&zip.FileHeader{Name: members[i], Method: method})
			f.must(err)
			_, err = member.Write([]byte(members[i+1]))
			f.must(err)
		}
	})
}

// rawZip returns an archive of one member, whose header is believed.
func (f *fixture) rawZip(header zip.FileHeader, stored string) string {
	return f.buildZip(func(w *zip.Writer) {
		header.Name, header.CompressedSize64 = "a.csv", uint64(len(stored))
		member, err := w.CreateRaw(&header)
		f.must(err)
		_, err = member.Write([]byte(stored))
		f.must(err)
	})
}

// filtered returns text as a program gives it back, and skips the test without the program.
func (f *fixture) filtered(text, program string, args ...string) string {
	if _, err := exec.LookPath(program); err != nil {
		f.Skip(err)
	}
	cmd := exec.Command(program, args...)
	cmd.Stdin = strings.NewReader(text)
	out, err := cmd.Output()
	f.must(err)
	return string(out)
}

func TestZipReadsAsFolder(t *testing.T) {
	f := newFixture(t)
	archive := f.zipped(zip.Deflate, "y=2024/", "", "y=2024/p10.csv", "a\n3\n", `y=2024\p2.csv`, "a\n2\n", "./y=2023/p1.csv", "a\n1\n",
		"__MACOSX/y=2024/._p2.csv", "\x00\x05", ".DS_Store", "\x00", "y=2024/_SUCCESS", "", "_own.csv", "a\n9\n")
	f.put("in/data.zip", archive)
	f.put("unnamed", archive)
	const all = "a,y\n1,2023\n2,2024\n3,2024\n"
	for _, input := range []string{"in/data.zip", "in/data.zip/", "unnamed", "in", "in/*.zip", "in/data.zip/**/*.csv", "in/*.zip/y=*"} {
		f.gives(input, all)
	}
	f.gives("in/data.zip/y=2024", "a\n2\n3\n")
	f.gives("in/data.zip/y=2024/p?.csv", "a\n2\n")
	f.gives("in/data.zip/_own.csv in/data.zip/_*.csv", "a\n9\n9\n")
	f.refuses("in/data.zip/*.csv", "no file matches in/data.zip/*.csv", "y=2024/p10.csv")

	f.read.Stdin = strings.NewReader(archive)
	f.gives("-", all)
	f.read.SourceColumn = "from"
	f.gives("in/data.zip/y=2023/p1.csv", "a,from\n1,in/data.zip/y=2023/p1.csv\n")
}

func TestGlobLeadsIntoSeveralZips(t *testing.T) {
	f := newFixture(t)
	f.put("1.zip", f.zipped(zip.Store, "README", "Read me, please.\n", "caf\x82.csv", "a\n1\n"))
	f.put("2.zip", f.zipped(zip.Store, "README", "No rows today.\n"))
	f.put("3.zip", f.zipped(zip.Store, "none.zip", f.zipped(zip.Store, "README", "x\n"), "rows.zip", f.zipped(zip.Deflate, "b.csv", "a\n3\n")))
	f.put("plain.zip/c.csv", "a\n4\n")
	f.gives("[12].zip/*.csv 1.zip/café.csv 3.zip/*.zip/*.csv plain.zip/c.csv", "a\n1\n1\n3\n4\n")
	f.refuses("[12].zip/*.tsv", "no file matches")
}

func TestMembersOfEveryFormatAndMethod(t *testing.T) {
	f := newFixture(t)
	text := rows(15_000)
	for _, method := range []uint16{zip.Store, zip.Deflate, zstd.ZipMethodWinZip} {
		for _, name := range []string{"a.csv", "a.csv.gz", "a.parquet", "a.arrow", "a.jsonl", "a.xlsx"} {
			f.put("t.zip", f.zipped(method, name, f.encoded(text, name)))
			f.gives("t.zip", text)
		}
	}
	// Reading a pipe, zip writes zip64 with the sizes after the data.
	for _, method := range []string{"deflate", "bzip2"} {
		f.put("t.zip", f.filtered(text, "zip", "-q", "-Z", method, "-", "-"))
		f.gives("t.zip", text)
	}
}

func TestBadZipsAreRefused(t *testing.T) {
	f := newFixture(t)
	const text = "a\n1234\n"
	sum, size := crc32.ChecksumIEEE([]byte(text)), uint64(len(text))
	link := zip.FileHeader{CRC32: sum, UncompressedSize64: size}
	link.SetMode(fs.ModeSymlink)
	whole := f.zipped(zip.Deflate, "a.csv", rows(100))
	nested := f.zipped(zip.Store, "a.csv", text)
	for range 3 {
		nested = f.zipped(zip.Store, "z", nested)
	}
	for _, c := range []struct{ archive, want string }{
		{f.rawZip(zip.FileHeader{CRC32: sum + 1, UncompressedSize64: size}, text), "checksum"},
		{f.rawZip(zip.FileHeader{CRC32: sum, UncompressedSize64: size - 1}, text), "longer than"},
		{f.rawZip(zip.FileHeader{Flags: 1, UncompressedSize64: size}, text), "t.zip/a.csv: it is encrypted"},
		{f.rawZip(zip.FileHeader{Method: 9}, text), "Deflate64"},
		{f.rawZip(zip.FileHeader{Method: 77}, ""), "method 77"},
		{f.rawZip(zip.FileHeader{Method: zip.Deflate, UncompressedSize64: 1 << 40}, text), "2000 times"},
		{f.rawZip(link, text), "a link"},
		{whole[:len(whole)-30], "cut short"},
		{whole[:200] + "??" + whole[202:], "fetch or write it again"},
		{"PK\x03\x04" + whole[4:26] + "\xff\xff" + whole[28:], "not where it should be"},
		{f.zipped(zip.Store), "holds no file"},
		{f.zipped(zip.Store, "a.csv", text, "./a.csv", text), "two members"},
		{f.zipped(zip.Store, "t/_delta_log/0.json", "{}", "t/a.csv", text), "t.zip/t is a Delta Lake table"},
		{f.zipped(zip.Store, "data/a.csv", text, "metadata/v1.metadata.json", "{}"), "t.zip is an Iceberg table"},
		{f.zipped(zip.Store, "mimetype", "application/vnd.oasis.opendocument.spreadsheet", "content.xml", "<a/>"), "(ods)"},
		{nested, "more than 3 archives"},
	} {
		f.put("t.zip", c.archive)
		f.refuses("t.zip", c.want)
	}
	f.put("t.zip", text)
	f.refuses("t.zip/a.csv", "not a zip archive")
}

func TestZipDirectoryIsBounded(t *testing.T) {
	f := newFixture(t)
	members := []string{"a.csv", "a\n1\n"}
	for i := range 30 {
		members = append(members, strings.Repeat("_", 50_000)+strconv.Itoa(i), "")
	}
	f.put("t.zip", f.zipped(zip.Store, members...))
	f.settings.MemoryLimit = 128 << 20
	f.refuses("t.zip", "list of its members", "MemoryLimit")
	f.settings.MemoryLimit *= 2
	f.gives("t.zip", "a\n1\n")
}

func TestZipIsNotItsOwnOutput(t *testing.T) {
	f := newFixture(t)
	f.put("t.zip", f.zipped(zip.Store, "a.csv", "a\n1\n"))
	f.write.Format = "csv"
	_, err := f.convert("t.zip/a.csv", "t.zip")
	f.fails(err, "also the input")
}

func TestBzip2AndXZ(t *testing.T) {
	f := newFixture(t)
	for _, program := range [][]string{{"bzip2"}, {"xz", "-0", "--block-size=4"}} {
		first, second := f.filtered("a\n1\n2\n", program[0], program[1:]...), f.filtered("3\n4\n5\n", program[0], program[1:]...)
		f.put("in", first+second)
		f.gives("in", "a\n1\n2\n3\n4\n5\n")
		for cut := 10; cut < len(first+second); cut++ {
			if cut != len(first) {
				f.put("in", (first + second)[:cut])
				f.refuses("in", "in: the "+program[0]+" data")
			}
		}
		text := rows(20_000)
		f.put("in", f.filtered(text, program[0], "-1"))
		f.gives("in", text)
	}
	f.put("in", f.filtered("a\n1\n", "xz", "--lzma2=preset=0,dict=64MiB")+"\x00\x00\x00\x00")
	f.settings.MemoryLimit = 128 << 20
	f.refuses("in", "xz data needs a window", "MemoryLimit")
	f.settings.MemoryLimit *= 2
	f.gives("in", "a\n1\n")
}

// FuzzZip demands that damage to an archive never gives other rows, short of a Hive key in a name.
func FuzzZip(f *testing.F) {
	f.Add(uint(0), []byte{})
	f.Add(uint(45), []byte("?"))
	f.Add(uint(110), []byte("\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, at uint, damage []byte) {
		f, text := &fixture{T: t}, rows(2)
		archive := []byte(f.zipped(zip.Deflate, "a.csv", text))
		copy(archive[4+at%uint(len(archive)-4):], damage)
		f.read.Stdin = bytes.NewReader(archive)
		if got, err := f.convert("-", "-"); err == nil && got != text && !bytes.Contains(damage, []byte("=")) {
			t.Errorf("got %q", got)
		} else if err != nil && strings.Contains(err.Error(), "runtime error") {
			t.Error(err)
		}
	})
}
