name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: bash .ci/run

  package:
    runs-on: ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # The older the C library that a program is built on, the more systems it runs on.
          - { name: linux, system: ubuntu-22.04, packages: "deb,tarball" }
          - { name: windows-x64, system: ubuntu-24.04, packages: "setup x64,zip x64" }
          - { name: windows-x86, system: ubuntu-24.04, packages: "setup x86,zip x86" }
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.name }}
      - run: tr , '\n' <<<"$WANTED" | xargs -L1 installer/package
        env:
          WANTED: ${{ matrix.packages }}
      - uses: actions/upload-artifact@v4
        with:
          name: micro3d-${{ matrix.name }}
          path: target/packages/*
          if-no-files-found: error
