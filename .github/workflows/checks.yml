# Runs scripts/test on each pull request, and on main.
name: checks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    # The tests install Debian 12's browsers and wikis, and have Rust from this image.
    container:
      image: rust:1.95-bookworm
      # Browsers need more shared memory than Docker gives, and an init to reap their processes.
      options: --init --shm-size 2g
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        # The quick one answers first.
        command: [scripts/test --quick, scripts/test]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: ${{ matrix.command }}
