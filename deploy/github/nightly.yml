# Copy this into .github/workflows/ of your database's repository, and fill in `env`.
name: gdbfuzz nightly

on:
  schedule:
    - cron: "17 22 * * *"
  workflow_dispatch:
    inputs:
      seed:
        description: The seed, if not today's date

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  # Repository variables: OWNER/NAME of the repository with gdbfuzz's releases, and one of its tags.
  GDBFUZZ_REPOSITORY: ${{ vars.GDBFUZZ_REPOSITORY }}
  GDBFUZZ_TAG: ${{ vars.GDBFUZZ_TAG }}
  # Builds your engine, and installs what it needs to run.
  BUILD: YOUR_BUILD_COMMAND
  # The engine's name for -db, and the path of what BUILD makes, such as a FalkorDB module.
  ENGINE: YOUR_ENGINE
  BUILT: YOUR_BUILD_OUTPUT
  # The folder of known issues in your repository.
  KNOWN: fuzz/known

jobs:
  # Chosen once, so that a shard that starts after midnight, or is run again, has the same one.
  seed:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      seed: ${{ steps.choose.outputs.seed }}
    steps:
      - name: Choose the seed
        id: choose
        env:
          SEED: ${{ inputs.seed }}
        run: echo "seed=${SEED:-$(date -u +%Y%m%d)}" >> "$GITHUB_OUTPUT"

  fuzz:
    needs: seed
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          submodules: recursive
      - name: Install gdbfuzz
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release download "${GDBFUZZ_TAG:?}" --repo "${GDBFUZZ_REPOSITORY:?}" \
            --pattern gdbfuzz-x86_64-unknown-linux-gnu.tar.gz --output - | tar -xzC "$RUNNER_TEMP"
          echo "$RUNNER_TEMP/gdbfuzz" >> "$GITHUB_PATH"
      - name: Build
        run: bash -ec "$BUILD"
      - name: Go on from what steering has learned
        uses: actions/cache@v5
        with:
          path: gdbfuzz-night/shard-${{ matrix.shard }}/steering
          key: gdbfuzz-steering-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: gdbfuzz-steering-${{ matrix.shard }}-
      - name: Fuzz
        env:
          SEED: ${{ needs.seed.outputs.seed }}
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        # A finding (status 1) is left to the report.
        run: |
          mkdir -p "$KNOWN"
          gdbfuzz -db "$ENGINE@./$BUILT" --seed "$SEED" --shard "$SHARD/$SHARDS" --duration 4h \
            --known "$KNOWN" --output-dir "gdbfuzz-night/shard-$SHARD" || [[ $? == 1 ]]
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: gdbfuzz-shard-${{ matrix.shard }}
          path: gdbfuzz-night
          include-hidden-files: true
          overwrite: true
          retention-days: 7

  report:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - name: Install gdbfuzz
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release download "${GDBFUZZ_TAG:?}" --repo "${GDBFUZZ_REPOSITORY:?}" \
            --pattern gdbfuzz-x86_64-unknown-linux-gnu.tar.gz --output - | tar -xzC "$RUNNER_TEMP"
          echo "$RUNNER_TEMP/gdbfuzz" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@v7
        with:
          pattern: gdbfuzz-shard-*
          merge-multiple: true
          path: gdbfuzz-night
      - name: Give the verdict
        run: |
          gdbfuzz report gdbfuzz-night/shard-* --output-dir gdbfuzz-report \
            --junit gdbfuzz-report/junit.xml --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: gdbfuzz-report
          path: gdbfuzz-report
          overwrite: true
