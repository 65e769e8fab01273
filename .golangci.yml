version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, misspell, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    paths: [node_modules]
formatters:
  enable: [gofmt]
  exclusions:
    paths: [node_modules]
