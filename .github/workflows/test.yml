name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: bash .ci/run

  macos:
    runs-on: macos-latest
    env:
      DYLD_FALLBACK_LIBRARY_PATH: /opt/homebrew/lib
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: make test docs-check

  windows:
    runs-on: windows-latest
    env:
      WEASYPRINT_DLL_DIRECTORIES: C:\msys64\ucrt64\bin
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: C:\msys64\usr\bin\pacman.exe -S --noconfirm mingw-w64-ucrt-x86_64-pango
      - run: pip install -c constraints.txt -e ".[dev]"
      - run: python -m pytest -n 2 -q
