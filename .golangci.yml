version: "2"
run:
  build-tags: [kustomize_disable_go_plugin_support, e2e, images, reference]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, gocognit, misspell, nilerr, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    depguard:
      # docs/architecture.md has the layout that these rules hold.
      rules:
        kube:
          files: ["${base-path}/internal/kube/**/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/glassgate/glassgate/api, github.com/glassgate/glassgate/internal/kube, github.com/glassgate/glassgate/internal/text]
          deny:
            - {pkg: github.com/glassgate/glassgate, desc: kube imports nothing above it}
        pure:
          files:
            - ${base-path}/internal/debt/*.go
            - ${base-path}/internal/controller/settle/*.go
            - ${base-path}/webhook/internal/decide/*.go
            - ${base-path}/webhook/internal/hold/*.go
          deny:
            - {pkg: k8s.io/client-go, desc: a decision does no I/O}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a decision does no I/O}
            - {pkg: net/http, desc: a decision does no I/O}
            - {pkg: github.com/glassgate/glassgate/internal/kube/cluster, desc: a decision does no I/O}
        engines:
          files:
            - "!$test"
            - "!${base-path}/cmd/**/*.go"
            - "!${base-path}/internal/plugin/drift.go"
            - "!${base-path}/internal/plugin/flux.go"
            - "!${base-path}/internal/plugin/doctor/*.go"
            - "!${base-path}/hack/**/*.go"
            - "!${base-path}/test/**/*.go"
          deny:
            - {pkg: github.com/glassgate/glassgate/internal/gitops/, desc: only wiring and doctor import an engine}
        webhook:
          files: ["${base-path}/webhook/*.go", "${base-path}/webhook/**/*.go"]
          deny:
            - {pkg: github.com/glassgate/glassgate/compat, desc: the webhook does not import the gate}
            - {pkg: github.com/glassgate/glassgate/internal/gate, desc: the webhook does not import the gate}
            - {pkg: github.com/glassgate/glassgate/internal/controller, desc: the webhook does not import the controller}
        controller:
          files: ["${base-path}/internal/controller/*.go", "${base-path}/internal/controller/**/*.go"]
          deny:
            - {pkg: github.com/glassgate/glassgate/compat, desc: the controller does not import the gate}
            - {pkg: github.com/glassgate/glassgate/internal/gate, desc: the controller does not import the gate}
            - {pkg: github.com/glassgate/glassgate/webhook, desc: the controller does not import the webhook}
        gate:
          files: ["${base-path}/compat/*.go", "${base-path}/compat/**/*.go", "${base-path}/internal/gate/**/*.go"]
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
