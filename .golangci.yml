version: "2"
run:
  build-tags: [kustomize_disable_go_plugin_support, e2e, images]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, gocognit, misspell, nilerr, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    depguard:
      # The webhook, the controller and the gate meet only in the resources, or in cmd/.
      rules:
        webhook:
          files: ["${base-path}/webhook/*.go", "${base-path}/webhook/**/*.go"]
          deny:
            - {pkg: github.com/glassgate/glassgate/compat, desc: the webhook does not import the gate}
            - {pkg: github.com/glassgate/glassgate/internal/controller, desc: the webhook does not import the controller}
        controller:
          files: ["${base-path}/internal/controller/*.go", "${base-path}/internal/controller/**/*.go"]
          deny:
            - {pkg: github.com/glassgate/glassgate/compat, desc: the controller does not import the gate}
            - {pkg: github.com/glassgate/glassgate/webhook, desc: the controller does not import the webhook}
        gate:
          files: ["${base-path}/compat/*.go", "${base-path}/compat/**/*.go"]
          deny:
            - {pkg: github.com/glassgate/glassgate/webhook, desc: the gate does not import the webhook}
            - {pkg: github.com/glassgate/glassgate/internal/controller, desc: the gate does not import the controller}
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, os.RemoveAll, (io.Closer).Close, (io.ReadCloser).Close, (*os.File).Close]
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
