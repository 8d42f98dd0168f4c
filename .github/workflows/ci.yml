name: ci

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  TARGETS: all
  # In a container, the checkout belongs to another user than the one who runs git.
  GIT_CONFIG_COUNT: 1
  GIT_CONFIG_KEY_0: safe.directory
  GIT_CONFIG_VALUE_0: "*"

jobs:
  checks:
    if: github.event_name == 'pull_request' || github.event_name == 'push'
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - run: GOBIN=/usr/local/bin go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings
          path: build/fuzz/findings
          if-no-files-found: ignore

  fuzz:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    timeout-minutes: 330
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: build/fuzz/corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: corpus-
      - run: make fuzz FUZZ_SECONDS=14400
      # A night that finds a fault keeps its corpus too.
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: build/fuzz/corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: evidence-fuzz
          path: |
            build/fuzz/findings
            build/fuzz/runs

  prove:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: make prove PROVE_SHARD=${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: evidence-prove-${{ matrix.shard }}
          path: build/prove

  long-tests:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - run: make test-long

  report:
    needs: [fuzz, prove]
    if: ${{ !cancelled() && needs.fuzz.result != 'skipped' }}
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      # The report lists the night's fuzz runs and sweeps.
      - uses: actions/download-artifact@v4
        with:
          pattern: evidence-fuzz
          path: build/fuzz
          merge-multiple: true
      - uses: actions/download-artifact@v4
        with:
          pattern: evidence-prove-*
          path: build/prove
          merge-multiple: true
      - run: make report
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: build/report
