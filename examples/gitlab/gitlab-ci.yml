# Set the CI/CD variable EXITZERO_REPOSITORY to the address from which exitzero can be cloned.
stages: [build, test]

default:
  image: golang:1.26

exitzero:
  stage: build
  script:
    - git clone --depth 1 "$EXITZERO_REPOSITORY" .exitzero/source
    - CGO_ENABLED=0 go build -C .exitzero/source -o ../bin/exitzero ./cmd/exitzero
  artifacts:
    paths: [.exitzero/bin]

# The job fails with the command's status, and the merge request's test tab shows the causes.
test:
  stage: test
  script:
    - .exitzero/bin/exitzero --offline --format junit -- make test >.exitzero/diagnosis.xml
  artifacts:
    when: always
    reports:
      junit: .exitzero/diagnosis.xml

policy:
  stage: test
  script:
    - .exitzero/bin/exitzero check --format junit >.exitzero/policy.xml
  artifacts:
    when: always
    paths: [.exitzero/runs]
    reports:
      junit: .exitzero/policy.xml
