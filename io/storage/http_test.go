package storage_test

import (
	"archive/zip"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/swivel-etl/swivel/bench/loopback"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// servers answer in the ways that web servers do.
var servers = map[string]func(w http.ResponseWriter, r *http.Request, content string){
	"ranges": serveFile,
	"dated": func(w http.ResponseWriter, r *http.Request, content string) {
		http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(content))
	},
	"unversioned": func(w http.ResponseWriter, r *http.Request, content string) {
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	},
	"whole": func(w http.ResponseWriter, r *http.Request, content string) {
		r.Header.Del("Range")
		serveFile(w, r, content)
	},
	"chunked": func(w http.ResponseWriter, _ *http.Request, content string) {
		_ = http.NewResponseController(w).Flush()
		_, _ = w.Write([]byte(content))
	},
	"short": func(w http.ResponseWriter, r *http.Request, content string) {
		var first, last int
		_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last)
		r.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", first, min(last, first+50_000)))
		serveFile(w, r, content)
	},
}

func TestURLsOnEveryKindOfServer(t *testing.T) {
	f := newFixture(t)
	text := rows(15_000)
	files := map[string]string{"a.csv": text, "a.parquet": f.encoded(text, "a.parquet"), "a.csv.gz": f.encoded(text, "a.csv.gz"),
		"a.zip": f.zipped(zip.Deflate, "README", "Not a table.\n", "a b.csv", text), "empty": ""}
	proxy := loopback.NewProxy(f.serve(func(w http.ResponseWriter, r *http.Request) {
		kind, name, _ := strings.Cut(r.URL.Path[1:], "/")
		content, exists := files[name]
		switch {
		case kind == "moved":
			http.Redirect(w, r, "/ranges/"+name+"?signed", http.StatusFound)
		case !exists || r.URL.RawQuery != "signed" || r.Referer() != "":
			http.NotFound(w, r)
		default:
			servers[kind](w, r, content)
		}
	}), 0)
	defer proxy.Close()
	faults := everyThird()
	for _, kind := range []string{"ranges", "dated", "unversioned", "whole", "chunked", "short", "moved"} {
		at := proxy.URL + "/" + kind + "/"
		proxy.SetFaults(func(*http.Request) loopback.Fault { return loopback.None })
		f.refuses(at+"empty?signed", "it is empty")
		f.refuses(at+"none.csv?signed", "404")
		if kind != "moved" && kind != "short" {
			proxy.SetFaults(faults)
		}
		for _, name := range []string{"a.csv", "a.parquet", "a.csv.gz", "a.zip/a%20*.csv"} {
			f.gives(at+name+"?signed", text)
		}
	}
}

func TestURLThatChangesIsAnError(t *testing.T) {
	f := newFixture(t)
	text := rows(15_000)
	for _, kind := range []string{"ranges", "unversioned", "whole", "chunked"} {
		var requests atomic.Int64
		proxy := loopback.NewProxy(f.serve(func(w http.ResponseWriter, r *http.Request) {
			servers[kind](w, r, fmt.Sprint("n", requests.Add(1)%10, text))
		}), 0)
		proxy.SetFaults(func(*http.Request) loopback.Fault {
			if requests.Load() < 2 {
				return loopback.CutBody
			}
			return loopback.None
		})
		f.refuses(proxy.URL+"/a.csv", "changed while it was being read")
		proxy.Close()
	}
}

// A hook is an output that calls a function for each write.
type hook func()

func (h hook) Write(data []byte) (int, error) {
	h()
	return len(data), nil
}

func TestChangeAfterTheLastRangeIsAnError(t *testing.T) {
	f := newFixture(t)
	var number atomic.Int64
	url := f.serve(func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, fmt.Sprintln("a\n", number.Load())) })
	in, err := table.Open(f.ctx(), []string{url + "/a.csv"}, f.read)
	f.must(err)
	defer in.Release()
	change := sync.OnceFunc(func() {
		number.Add(1)
		time.Sleep(1100 * time.Millisecond) // A file that was seen within a second is not asked after.
	})
	f.fails(table.WriteTo(f.ctx(), in, hook(change), f.write), "changed while it was being read")
}

func TestURLsShowNoSecret(t *testing.T) {
	f := newFixture(t)
	host := strings.TrimPrefix(f.serve(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch {
		case password != "HIDDEN":
			http.Error(w, r.URL.String(), http.StatusUnauthorized)
		case r.URL.Path == "/loop":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		case r.URL.Path == "/bad":
			serveFile(w, r, "a,b\n1,2\n3,4,5\n6,7\n")
		default:
			serveFile(w, r, "a\n1\n")
		}
	}), "http://")
	address := func(path string) string { return "http://user:HIDDEN@" + host + path + "?token=HIDDEN#HIDDEN" }
	all := strings.Join([]string{
		f.refuses(address("/loop"), "http://"+host+"/loop", "redirects"),
		f.refuses(address("/bad"), "http://"+host+"/bad, line 3"),
		f.refuses(address("/%zz"), "not a valid URL"),
		f.refuses("http://user:HID/DEN@"+host+"/a.csv", "not a valid URL"),
		f.refuses("http://"+host+"/a.csv?HIDDEN", "401"),
		f.refuses("https://user:HIDDEN@"+host+"/a.csv?HIDDEN", "HTTP response to HTTPS"),
	}, "\n")
	if strings.Contains(all, "HID") || strings.Contains(all, "DEN") || strings.Contains(all, "user:") {
		t.Error(all)
	}
	f.read.SourceColumn = "from"
	f.gives(address("/a.csv"), "a,from\n1,http://"+host+"/a.csv\n")
}

func TestRedactFindsQuotedArguments(t *testing.T) {
	long := "https://host/a.csv?signature=" + strings.Repeat("HIDDEN", 50)
	message := fmt.Sprintf("%s, %q and what?", fault.Quote(long), "http://u:HIDDEN@host/b")
	got := storage.Redact(message, []string{long, "--with=http://u:HIDDEN@host/b", "what?", "https://host/"})
	if strings.Contains(got, "HID") || !strings.HasPrefix(got, `"https://host/a.csv`) || !strings.HasSuffix(got, `"http://host/b" and what?`) {
		t.Error(got)
	}
}
