# Find the root cause in a log, explain it, and try a fix where the rules allow one.
version: 1
steps:
  - read # --file, stdin, or the command after --
  - repeat: 10 # again, on the newest output, while fixes make progress
    steps:
      - {stage: slice, with: {max_failures: 5}}
      - normalize # fingerprint; merge repeats
      - each: failure
        parallel: 4
        steps:
          - source
          - cache
          - {stage: recognize, when: not cached} # the offline pattern library
          - {stage: investigate, when: not cached and not settled, with: {max_turns: 8, max_tool_calls: 6}}
      - each: failure # one at a time: these change the tree
        steps:
          - attempts: 3
            steps:
              - {stage: investigate, when: attempt > 1}
              - gate
              - patch # a diff or a guarded command
              - validate
            undo: revert
          - remember
finally: [report]
