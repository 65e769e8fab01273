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
