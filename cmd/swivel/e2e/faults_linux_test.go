package e2e_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/zstd"
)

const oldContent = "old\n"

// newScene returns a folder with the outputs of an earlier run, and an empty folder tmp.
func newScene(t *testing.T) folder {
	f := newFolder(t)
	f.check(os.Mkdir(f.path("tmp"), 0o755))
	f.write("old.csv", oldContent)
	f.write("old.parquet", oldContent)
	return f
}

// untouched demands that the scene has nothing new but the inputs.
func (f folder) untouched(inputs ...string) {
	f.Helper()
	var found []string
	f.check(filepath.WalkDir(f.dir, func(path string, _ os.DirEntry, err error) error {
		if name, _ := filepath.Rel(f.dir, path); name != "." && !slices.Contains(inputs, name) {
			found = append(found, name)
		}
		return err
	}))
	f.equal(strings.Join(found, " "), "old.csv old.parquet tmp")
	f.equal(f.read("old.csv")+f.read("old.parquet"), oldContent+oldContent)
}

// manyKeys is about 25 bytes a row, and no two rows have one key.
func manyKeys(rows int) string {
	text := []byte("k,v,tags\n")
	for row := range rows {
		text = fmt.Appendf(text, "key%08d,%d,a;b%d\n", row, row*7919%100_003, row%5)
	}
	return string(text)
}

// everyOutput replaces two files, makes two more, and spills.
const everyOutput = "-o old.csv then convert -o new.csv.gz then convert -o new.arrow then group --by k --agg list(v) -o old.parquet --memory-limit 8MB --temp-dir tmp"

// caps are 20 seconds of processor time and 1 GB of data.
const caps = "-t 20 && ulimit -d 1000000"

// limited runs the command under a ulimit of the shell.
func (f folder) limited(limit string, args ...string) *process {
	return f.program("sh", append([]string{"-c", "ulimit " + limit + ` && exec "$0" "$@"`, binary}, args...)...)
}

func TestSignalsLeaveNothing(t *testing.T) {
	t.Parallel()
	input := manyKeys(400_000)
	for _, c := range []struct {
		signal  syscall.Signal
		status  int
		outputs string
	}{
		{syscall.SIGINT, 130, everyOutput},
		{syscall.SIGTERM, 143, everyOutput},
		{syscall.SIGKILL, -1, everyOutput},
		{syscall.SIGTERM, 143, "--partition-by tags -o parts --temp-dir tmp"},
	} {
		t.Run(c.signal.String(), func(t *testing.T) {
			f := newScene(t)
			p := f.swivel(words("convert " + c.outputs)...)
			pipe, err := p.StdinPipe()
			f.check(err)
			f.check(p.Start())
			// Once this returns the run is well under way, and it cannot end while the pipe is open.
			_, err = io.WriteString(pipe, input)
			f.check(err)
			if f.privateFiles(p.Process.Pid) == 0 {
				t.Error("no temporary file is open")
			}
			f.check(p.Process.Signal(c.signal))
			p.exits(c.status)
			f.untouched()
		})
	}
}

// privateFiles counts the files that a process has open in tmp, which only their owner may read.
func (f folder) privateFiles(pid int) (count int) {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	tmp, err := filepath.EvalSymlinks(f.path("tmp"))
	f.check(err)
	for _, link := range links {
		target, _ := os.Readlink(link)
		if info, err := os.Stat(link); err == nil && strings.HasPrefix(target, tmp+"/") {
			count++
			if info.Mode().Perm()&0o077 != 0 {
				f.Errorf("%s has the mode %v", target, info.Mode())
			}
		}
	}
	return count
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	f := newScene(t)
	f.write("t.csv", manyKeys(100_000))
	for _, job := range []string{
		"-o old.csv", "-o old.parquet", "-o new.arrow", "-o new.csv.zst", "--partition-by tags -o parts --temp-dir tmp",
		"then group --by k --agg list(v) --memory-limit 2MB --temp-dir tmp then head -n 1 -o old.csv",
		"-o old.parquet then head -n 1 -o old.csv",
		"then split --key k --to old.csv=v --to old.parquet=tags",
	} {
		f.limited("-f 64", words("convert t.csv "+job)...).exits(1, "file too large")
		f.untouched("t.csv")
	}
	for _, format := range words("csv parquet arrow") {
		f.swivel(words("convert t.csv -o old.csv then head -n 1 -o /dev/full --format "+format)...).exits(1, "/dev/full", "no space")
		f.untouched("t.csv")
	}
}

func TestUnwritableFolder(t *testing.T) {
	t.Parallel()
	f := newScene(t)
	f.write("t.csv", manyKeys(100_000))
	f.check(os.Chmod(f.dir, 0o777))
	f.check(os.Chmod(f.path("old.csv"), 0o666))
	f.check(os.Chmod(f.path("tmp"), 0o555))
	for _, job := range []string{
		"-o old.csv then head -o tmp/new.csv", "--partition-by tags -o tmp/parts", "--bad-rows tmp/bad.csv -o old.csv",
		"then group --by k --agg list(v) --memory-limit 2MB --temp-dir tmp -o old.csv",
	} {
		p := f.swivel(words("convert t.csv " + job)...)
		if os.Getuid() == 0 {
			// Root writes anywhere, so the command runs without its rights.
			const nobody = 65534
			f.check(os.Chmod(filepath.Dir(f.dir), 0o755))
			p.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
			if err := p.Start(); err != nil {
				t.Skip("cannot run as another user:", err)
			}
		}
		p.exits(1, "tmp", "permission denied")
		f.untouched("t.csv")
	}
	f.swivel(words("convert t.csv -o old.csv then head -o absent/new.csv")...).exits(1, "absent")
	f.untouched("t.csv")
}

func TestFailureInOneOutput(t *testing.T) {
	t.Parallel()
	f := newScene(t)
	f.write("t.csv", manyKeys(100_000)+"key00000000,word,a\n")
	for _, job := range []string{
		"convert t.csv -o old.csv then group --agg sum(v) -o old.parquet",
		"convert t.csv -o old.parquet --bad-rows bad.csv then select --cast v=int64 -o old.csv",
		"convert t.csv --partition-by tags -o parts then pivot --by k --on k --values v --in key00000000 -o old.csv",
		"convert t.csv -o old.csv then split --key k --to new.csv=k --to old.parquet=v",
	} {
		f.swivel(words(job+" --temp-dir tmp")...).exits(1, "t.csv", "line 100002", "word")
		f.untouched("t.csv")
	}
}

func TestInputCutShort(t *testing.T) {
	t.Parallel()
	f := newScene(t)
	f.write("t.csv", manyKeys(20_000))
	for _, name := range words("t.parquet t.arrow t.arrows t.csv.gz t.csv.zst") {
		f.output("convert", "t.csv", "-o", name)
		whole := f.read(name)
		for _, size := range []int{20, len(whole) / 2, len(whole) - 1} {
			f.write(name, whole[:size])
			f.swivel("convert", name, "-o", "old.csv").exits(1, name)
			f.swivel(words("convert -o old.parquet --temp-dir tmp")...).from(strings.NewReader(whole[:size])).exits(1, "standard input")
		}
		f.check(os.Remove(f.path(name)))
		f.untouched("t.csv")
	}
}

// midway starts a command and returns once it has printed something. It then
// waits for its standard output to be read.
func (p *process) midway() io.ReadCloser {
	p.Stdout = nil
	pipe, err := p.StdoutPipe()
	p.f.check(err)
	p.f.check(p.Start())
	_, err = bufio.NewReader(pipe).ReadString('\n')
	p.f.check(err)
	return pipe
}

func TestInputChangesDuringTheRun(t *testing.T) {
	t.Parallel()
	input := manyKeys(300_000)
	for name, change := range map[string]func(file *os.File, size int64) error{
		"cut": func(file *os.File, size int64) error { return file.Truncate(size / 2) },
		"grown": func(file *os.File, size int64) error {
			_, err := file.WriteAt([]byte("a,1,b\n"), size)
			return err
		},
		"overwritten": func(file *os.File, size int64) error {
			_, err := file.WriteAt([]byte("7"), size-2)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newScene(t)
			f.write("t.csv", input)
			f.output(words("convert t.csv -o t.parquet")...)
			for _, path := range words("t.csv t.parquet") {
				file, err := os.OpenFile(f.path(path), os.O_WRONLY, 0)
				f.check(err)
				info, err := file.Stat()
				f.check(err)
				p := f.swivel(words("convert " + path + " -o old.csv then convert --threads 2")...)
				pipe := p.midway()
				f.check(change(file, info.Size()))
				f.check(file.Close())
				_, err = io.Copy(io.Discard, pipe)
				f.check(err)
				p.exits(1, path, "changed")
				f.untouched("t.csv", "t.parquet")
			}
		})
	}
}

func TestClosedPipe(t *testing.T) {
	t.Parallel()
	f := newScene(t)
	for _, format := range words("csv arrow parquet") {
		p := f.swivel(words("gen visits --rows 100000000000 --format " + format)...)
		f.check(p.midway().Close())
		f.equal(p.exits(0).stderr.String(), "")
	}
	input := manyKeys(100_000)
	f.write("t.csv", input)
	p := f.swivel(words("convert t.csv -o new.csv then convert")...)
	f.check(p.midway().Close())
	f.equal(p.exits(0).stderr.String(), "")
	f.equal(f.read("new.csv"), input)
}

// endless repeats its text for ever.
type endless string

func (e endless) Read(into []byte) (int, error) {
	return copy(into, bytes.Repeat([]byte(e), len(into)/len(e))), nil
}

func TestLimitsRefuseQuickly(t *testing.T) {
	t.Parallel()
	f := newScene(t)
	refused := func(stdin io.Reader, job string, message ...string) {
		t.Helper()
		f.limited(caps, words(job+" -o old.parquet --threads 2 --memory-limit 128MB --temp-dir tmp")...).from(stdin).exits(1, message...)
		f.untouched()
	}
	after := func(start string, rest endless) io.Reader { return io.MultiReader(strings.NewReader(start), rest) }
	refused(endless("x"), "convert", "line 1", "limit")
	refused(after("a,b\n1,2\n3,", "x"), "convert", "line 3", "limit")
	refused(after("a,b\n1,2\n3,\"", "4,5\n"), "convert", "line 3", "quote")
	refused(strings.NewReader(strings.Repeat("c,", 100_000)+"c\n"), "convert", "columns")
	refused(nil, "gen sales --rows 100000000000 then pivot --by year --on customer --agg count()", "--max-columns")
	refused(strings.NewReader("v\n"+strings.Repeat(strings.Repeat("x", 999)+"\n", 17_000)), "group --agg join(v)", "limit")
	refused(strings.NewReader("PAR1"+strings.Repeat("\x00", 17<<20)+"\x00\x00\x00\x01PAR1"), "convert", "footer")

	// Compressed streams may be joined, so a megabyte is packed once and repeated to 20 GB.
	megabyte := bytes.Repeat([]byte("x"), 1<<20)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write(megabyte) // Close reports errors.
	f.check(zipper.Close())
	encoder, err := zstd.NewWriter(nil)
	f.check(err)
	for _, packed := range [][]byte{zipped.Bytes(), encoder.EncodeAll(megabyte, nil)} {
		refused(bytes.NewReader(bytes.Repeat(packed, 20_000)), "convert", "line 1", "limit")
	}
}
