# List the recipes.
default:
    @just --list

# Put chrome-use and chrome-use-proxy in Go's bin folder.
install:
    go install ./...

# Run every checker.
lint:
    scripts/setup
    scripts/lint

# Set up, check and test everything, as CI does.
test:
    scripts/test

# Run the tests that need no browser.
test-offline:
    go test -short ./...

# Rewrite the expected output in the scenarios, and the generated reference.
golden-update:
    go test ./golden -run TestScenarios -update
    go test ./cli -run TestReference -update

# Run some scenarios in your own approved Chrome, in background tabs.
live-smoke:
    go test ./golden -count=1 -run 'TestScenarios/(signin|navigate|frames)$' -live

# Measure beside agent-browser, and print the tables of docs/performance.md.
bench pattern='.':
    scripts/bench {{quote(pattern)}}

# Build archives for every system, with checksums, in dist/.
dist version='':
    scripts/dist {{quote(version)}}
