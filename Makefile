# Everything but lint, bench and the plugin needs only Go and make.

GO ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
BUILD = CGO_ENABLED=0 $(GO) build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'

FUZZTIME ?= 30s
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: build test lint fuzz docs demo bench dist clean

build:
	$(BUILD) -o bin/swivel ./cmd/swivel

test:
	$(GO) test ./...

lint:
	golangci-lint run ./...
	$(GO) vet ./...
	cd bench/duckdb2 && golangci-lint run ./... && $(GO) vet ./...

# Go fuzzes one target of one package at a time. Each runs with the assembly, and
# then with none and every load checked.
fuzz:
	@set -e; for file in $$(grep -rl --include='*_test.go' '^func Fuzz' cmd io kernels); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z]*\)(.*/\1/p' $$file); do \
			for tags in '' purego,checked; do \
				echo "$$target in $$file $$tags"; \
				$(GO) test -tags "$$tags" ./$$(dirname $$file) -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 0; \
			done; \
		done; \
	done

docs:
	$(GO) test ./cmd/internal/cli ./kernels/expr -run TestReferenceIsCurrent -update

demo: build
	@sh testdata/demo.sh bin/swivel bin/demo

bench: build
	$(GO) run ./bench/race $(ARGS)

dist:
	rm -rf dist && mkdir dist
	@set -e; for platform in $(PLATFORMS); do \
		name=swivel-$(VERSION)-$${platform%/*}-$${platform#*/}; echo $$name; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(BUILD) -o dist/$$name/ ./cmd/swivel; \
		cp -R README.md CHANGELOG.md LICENSE docs dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; rm -r dist/$$name; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz >SHA256SUMS

clean:
	rm -rf bin dist

include plugin.mk
