rules:
  idiomatic:
    # One file for each rule, side by side, is easier to find than a folder for each.
    directory-package-mismatch:
      level: ignore
    # Go evaluates every package under glassgate.rules; nothing is built with `opa build`.
    no-defined-entrypoint:
      level: ignore
project:
  roots: [policies]
  rego-version: 1
