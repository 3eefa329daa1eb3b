# The C library and the Python package. They need a C compiler; see docs/plugin.md and docs/python.md.

PYTHON ?= python3
PACKAGE = cmd/libswivel/python
ifeq ($(shell uname),Darwin)
LIBRARY = libswivel.dylib
LIBRARY_NAME = -Wl,-install_name,@rpath/$(LIBRARY)
else
LIBRARY = libswivel.so
LIBRARY_NAME = -Wl,-soname,$(LIBRARY)
endif

.PHONY: lib wheel test-c test-plugin bench-python bench-spark

# The header that cgo writes has only the library's inner functions. The copy is
# removed first, as writing over a library breaks the programs that have it loaded.
lib:
	CGO_ENABLED=1 $(GO) build -trimpath -buildmode=c-shared -ldflags '-s -w -extldflags $(LIBRARY_NAME)' -o dist/$(LIBRARY) ./cmd/libswivel
	rm -f dist/libswivel.h $(PACKAGE)/swivel/$(LIBRARY)
	cp cmd/libswivel/swivel.h dist/
	cp dist/$(LIBRARY) $(PACKAGE)/swivel/

wheel:
	rm -f dist/swivel-*.whl
	GO=$(GO) $(PYTHON) $(PACKAGE)/build_backend.py dist

test-c: lib
	$(CC) -std=c11 -Wall -Werror -Idist -o dist/test-c cmd/libswivel/testdata/test.c -Ldist -lswivel -Wl,-rpath,'$(CURDIR)/dist'
	dist/test-c

test-plugin:
	.ci/plugin

bench-python: lib
	.ci/plugin python -m benchmarks.in_memory $(ARGS)

bench-spark: lib
	.ci/plugin python -m benchmarks.on_spark $(ARGS)
