# Run the repository's policy, leave a receipt, and explain each command that failed. Offline.
version: 1
steps:
  - policy # exitzero.toml and its plugins
  - hash # select and hash the inputs; --diff, --shard
  - lint # AGENTS.md, rules, hooks and MCP servers
  - reuse # with --reuse
  - each: check
    parallel: 16 # commands still keep policy order, unless they set parallel = true
    steps: [check]
  - rehash # a result on files that changed meanwhile proves nothing
  - receipt
  - failed-output # ends the flow if no command failed
  - {stage: slice, with: {max_failures: 3}}
  - normalize
  - each: failure
    parallel: 4
    steps: [source, recognize]
finally: [report]
