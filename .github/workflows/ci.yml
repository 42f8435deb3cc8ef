name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: debian:12
      options: --privileged # the daemons run in namespaces of their own
    steps:
      - run: apt-get update && apt-get install --yes bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the rollback test runs the last release
      - run: git config --global safe.directory '*'
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run
