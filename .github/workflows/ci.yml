name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        # A scenario builds the released commit.
        with: { fetch-depth: 0 }
      - uses: actions/setup-node@v4
        with: { node-version: 20, cache: npm }
      - uses: actions/cache@v4
        with:
          path: ~/.cache/slipway
          key: toolchain-${{ hashFiles('src/toolchain/*.ts', 'src/facts/components.ts', 'scripts/python.ts') }}
      - run: .ci/run
