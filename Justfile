version := `sed -n 's/^var version = "\(.*\)"/\1/p' cmd/exitzero/main.go`

export CGO_ENABLED := "0"

# List the recipes.
default:
    @just --list

# Build ./exitzero.
build:
    go build -trimpath -o exitzero ./cmd/exitzero

# Run the tests.
test:
    go test ./...

# Run the tests under the race detector.
test-race:
    CGO_ENABLED=1 go test -race ./...

# Run both model paths through real llama-server and Ollama; see docs/models.md.
test-live:
    go test -tags live -count=1 -timeout 60m -v ./stages/llm/live

# Run golangci-lint and go vet.
lint:
    golangci-lint run --build-tags live ./...
    go vet -tags live ./...

# Fuzz every parser, one after another.
fuzz time="10m":
    #!/usr/bin/env bash
    set -euo pipefail
    git grep -oE '^func Fuzz\w+' -- '*_test.go' | while IFS=: read -r file name; do
        go test "./$(dirname "$file")" -run '^$' -fuzz "^${name#func }\$" -fuzztime {{ time }} -fuzzminimizetime 20x
    done

# Time every user-facing path beside a peer; see docs/speed.md.
bench *flags:
    go run ./cmd/bench/speed {{ flags }}
    go run ./cmd/bench/gate

# Build the release archives in dist/.
release:
    #!/usr/bin/env bash
    set -euo pipefail
    rm -rf dist
    for target in {linux,darwin,windows}/{amd64,arm64}; do
        name="exitzero_{{ version }}_${target/\//_}"
        GOOS="${target%/*}" GOARCH="${target#*/}" go build -trimpath -ldflags='-s -w' -o "dist/$name/" ./cmd/exitzero
        cp -r README.md CHANGELOG.md LICENSE docs "dist/$name/"
        tar -C dist -czf "dist/$name.tar.gz" "$name"
        rm -r "dist/$name"
    done
    cd dist && shasum -a 256 ./*.tar.gz > SHA256SUMS
