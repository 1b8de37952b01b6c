# Pushing a tag such as v0.1.0 builds the program for each system, and drafts a release with the archives and the wheels.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, name: linux-x86_64 }
          - { runner: ubuntu-24.04-arm, name: linux-aarch64 }
          - { runner: macos-15, name: macos-aarch64 }
          - { runner: windows-2022, name: windows-x86_64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The container, and not the runner, sets the glibc that the program needs.
      - if: runner.os == 'Linux'
        run: >
          docker run --rm --volume "$PWD:/source" --workdir /source "quay.io/pypa/manylinux_2_28_$(uname -m)" sh -ec '
          curl --proto =https -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal --default-toolchain 1.95;
          export PATH=$HOME/.cargo/bin:/opt/python/cp311-cp311/bin:$PATH;
          scripts/archive "$0" "$1"; scripts/wheel' "${{ matrix.name }}" "$GITHUB_REF_NAME"
      - if: runner.os != 'Linux'
        uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os != 'Linux'
        run: |
          rustup toolchain install 1.95 --profile minimal && rustup default 1.95
          scripts/archive "${{ matrix.name }}" "$GITHUB_REF_NAME"
          scripts/wheel
      # The Arm image has no browser.
      - if: matrix.name != 'linux-aarch64'
        run: target/release/browse-url demo
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: |
            target/archives/*.tar.gz
            target/wheels/*.whl
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: mv archives/* wheels/* . && sha256sum -- *.tar.gz *.whl > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes -- *.tar.gz *.whl SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
