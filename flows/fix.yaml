# Run the policy, diagnose what fails, and try fixes, with the whole policy as their proof.
version: 1
steps:
  - policy
  - hash
  - lint
  - each: check
    parallel: 16
    steps: [check]
  - rehash
  - receipt
  - blockers # ends the flow if the policy passed or is broken
  - repeat: 10
    steps:
      - {stage: slice, with: {max_failures: 5}}
      - {stage: normalize, with: {max_failures: 20}}
      - each: failure
        parallel: 4
        steps:
          - source
          - cache
          - {stage: recognize, when: not cached}
          - {stage: investigate, when: not cached and not settled, with: {max_turns: 8, max_tool_calls: 6}}
      - each: failure
        steps:
          - attempts: 3
            steps:
              - {stage: investigate, when: attempt > 1}
              - gate
              - patch
              - validate # runs the check flow again
            undo: revert
          - remember
finally: [report]
