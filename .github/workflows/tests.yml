name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run

  windows-and-macos:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    env:
      # A long path with spaces, like that of an unzipped download.
      FOLDER: Downloads/survey-coder-main (1)/survey-coder-main
    steps:
      - uses: actions/checkout@v4
        with:
          path: ${{ env.FOLDER }}
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Set up, and check the installation
        run: python start.py doctor
        working-directory: ${{ env.FOLDER }}
      - name: Run the tests, skipping those that need R or axe-core
        run: python start.py test
        working-directory: ${{ env.FOLDER }}
        env:
          CI: ""
