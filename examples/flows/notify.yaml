# Explains a log or a failing command, and posts the causes to Slack.
version: 1
steps:
  - read
  - slice
  - normalize
  - each: failure
    steps: [source, recognize]
finally:
  - report
  - {stage: notify, with: {service: slack, url_env: SLACK_WEBHOOK_URL}}
