name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      NIGHTLY: ${{ github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' }}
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
        if: env.NIGHTLY == 'true'
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        if: env.NIGHTLY == 'true'
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run
        if: env.NIGHTLY != 'true'
      - run: .ci/run --all
        if: env.NIGHTLY == 'true'
