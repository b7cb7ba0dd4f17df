- id: exitzero
  name: exitzero policy gate
  description: Judge what is staged by the repository's exitzero.toml.
  entry: exitzero hooks run --slot pre-commit
  language: golang
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: exitzero-push
  name: exitzero policy gate, before a push
  description: Judge the commit being pushed by the repository's exitzero.toml.
  entry: exitzero hooks run --slot pre-push
  language: golang
  pass_filenames: false
  always_run: true
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0
