# Everything but lint, bench and the plugin needs only Go and make.

GO ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
BUILD = CGO_ENABLED=0 $(GO) build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'

.PHONY: build test lint demo bench clean

build:
	$(BUILD) -o bin/swivel ./cmd/swivel

test:
	$(GO) test ./...

lint:
	golangci-lint run ./...
	$(GO) vet ./...

demo: build
	@sh testdata/demo.sh bin/swivel bin/demo

bench: build
	$(GO) run ./bench/race $(ARGS)

clean:
	rm -rf bin dist

include plugin.mk
