name: Platforms

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: cargo test --locked --no-fail-fast

  # Each system leaves its program and its library in dist/.
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x86_64, os: ubuntu-latest }
          - { name: windows-x86_64, os: windows-latest }
          - { name: macos-universal, os: macos-latest }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: mkdir dist && cp LICENSE-* dist
      - name: Build for glibc 2.17
        if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/cross"
          export PATH=$RUNNER_TEMP/cross/bin:$PATH
          pip install -r .ci/cross-requirements.txt
          build() { cargo zigbuild --locked --release --target x86_64-unknown-linux-gnu.2.17 "$@"; }
          build -p osiray --lib --no-default-features
          cp target/x86_64-unknown-linux-gnu/release/libosiray.so dist
          OSIRAY_FMU_LIBRARY=dist/libosiray.so build --bin osiray
          cp target/x86_64-unknown-linux-gnu/release/osiray dist
          .ci/glibc dist/libosiray.so dist/osiray
      - name: Build with the C runtime linked in
        if: runner.os == 'Windows'
        env:
          RUSTFLAGS: -C target-feature=+crt-static
        run: |
          cargo build --locked --release -p osiray --lib --no-default-features
          cp target/release/osiray.dll dist
          OSIRAY_FMU_LIBRARY=dist/osiray.dll cargo build --locked --release --bin osiray
          cp target/release/osiray.exe dist
      - name: Build for Arm and x86-64
        if: runner.os == 'macOS'
        run: |
          rustup target add aarch64-apple-darwin x86_64-apple-darwin
          build() { cargo build --locked --release --target aarch64-apple-darwin --target x86_64-apple-darwin "$@"; }
          build -p osiray --lib --no-default-features
          lipo -create target/*-apple-darwin/release/libosiray.dylib -output dist/libosiray.dylib
          OSIRAY_FMU_LIBRARY=dist/libosiray.dylib build --bin osiray
          lipo -create target/*-apple-darwin/release/osiray -output dist/osiray
      # An archive of our own keeps the program executable.
      - run: tar -czf osiray-${{ matrix.name }}.tar.gz -C dist .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: osiray-${{ matrix.name }}.tar.gz

  pack:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with: { path: release, merge-multiple: true }
      - name: Pack every platform's library into one FMU
        run: |
          for archive in release/*.tar.gz; do tar -xzf "$archive"; done
          tar -xzf release/osiray-linux-x86_64.tar.gz
          for fmi in 2 3; do
            ./osiray pack --fmi $fmi --library osiray.dll --library libosiray.dylib -o release/osiray-fmi$fmi.fmu
          done
          ./osiray demo
      - uses: actions/upload-artifact@v4
        with: { name: release, path: release }
      - uses: actions/upload-artifact@v4
        with: { name: linux-demo, path: osiray-demo/*.osi }

  same-bytes:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: windows-x86_64, os: windows-latest }
          - { name: macos-universal, os: macos-latest }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/download-artifact@v4
      - run: |
          tar -xzf release/osiray-${{ matrix.name }}.tar.gz
          ./osiray run linux-demo/street.osi -o scans.osi
          cmp scans.osi linux-demo/scans.osi

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [test, same-bytes]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { name: release }
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
