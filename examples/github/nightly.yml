# A nightly release on GitHub Actions. Copy it to .github/workflows/, and set in the repository:
#
#   variables  WHEELSMITH_REPOSITORY and WHEELSMITH_REF, to build the tool from; STAGING_INDEX and NIGHTLY_INDEX,
#              as s3://BUCKET/PREFIX; GPU_RUNNERS, as in {"cuda-x86_64": "my-h100", "gfx950": "my-mi355"}
#   secrets    AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, in the environments `staging` and `nightly`
#
# GPU runners need micromamba on PATH.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

env:
  # Outside the sources, which the build copies.
  WS: ../tool/wheelsmith
  LOCK: ../tool/nightly.lock

defaults:
  run:
    shell: bash
    working-directory: source

jobs:
  lock:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
        with: { path: source }
      - uses: actions/checkout@v4
        with: { path: wheelsmith, repository: "${{ vars.WHEELSMITH_REPOSITORY }}", ref: "${{ vars.WHEELSMITH_REF }}" }
      - uses: mamba-org/setup-micromamba@v2
      - name: Build the tool, to run on every runner
        run: ../wheelsmith/scripts/pack ../tool
      - id: plan
        name: Lock and plan
        run: |
          "$WS" lock --nightly -o "$LOCK"
          echo "matrix=$("$WS" plan --lock "$LOCK" --format github)" >>"$GITHUB_OUTPUT"
          "$WS" plan --lock "$LOCK" | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"
          tar -C .. -cf ../tool.tar tool
      - uses: actions/upload-artifact@v4
        with: { name: tool, path: tool.tar }

  build:
    needs: lock
    name: build ${{ matrix.id }}
    runs-on: ubuntu-24.04
    continue-on-error: ${{ matrix.optional }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.lock.outputs.matrix) }}
    env:
      CELL: ${{ matrix.id }}
    steps:
      - uses: actions/checkout@v4
        with: { path: source }
      - uses: actions/download-artifact@v4
        with: { name: tool }
      - uses: mamba-org/setup-micromamba@v2
      - run: tar -C .. -xf ../tool.tar && "$WS" build --lock "$LOCK" --cell "$CELL" --until audit -w ../wheelhouse
      - uses: actions/upload-artifact@v4
        with: { name: "built-${{ matrix.id }}", path: wheelhouse, compression-level: 0 }

  test:
    needs: [lock, build]
    if: ${{ !cancelled() && needs.lock.result == 'success' }}
    name: test ${{ matrix.id }}
    runs-on: ${{ fromJSON(vars.GPU_RUNNERS)[matrix.arch] || 'ubuntu-24.04' }}
    continue-on-error: ${{ matrix.optional }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.lock.outputs.matrix) }}
    env:
      NEEDS_GPU: ${{ matrix.family != 'cpu' && '--require-gpu' || '' }}
    steps:
      - uses: actions/checkout@v4
        with: { path: source }
      - uses: actions/download-artifact@v4
        with: { name: tool }
      - uses: mamba-org/setup-micromamba@v2
        if: runner.environment == 'github-hosted'
      - run: rm -rf ../wheelhouse
      - uses: actions/download-artifact@v4
        with: { name: "built-${{ matrix.id }}", path: wheelhouse }
      - run: |
          tar -C .. -xf ../tool.tar
          "$WS" test ../wheelhouse -r . --lock "$LOCK" ${NEEDS_GPU:+"$NEEDS_GPU"} --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with: { name: "tested-${{ matrix.id }}", path: wheelhouse, compression-level: 0 }

  stage:
    needs: [lock, test]
    # The gate decides whether the cells that are missing were optional.
    if: ${{ !cancelled() && needs.lock.result == 'success' }}
    runs-on: ubuntu-24.04
    environment: staging
    steps:
      - uses: actions/checkout@v4
        with: { path: source }
      - uses: actions/download-artifact@v4
        with: { name: tool }
      - name: Gather
        uses: actions/download-artifact@v4
        with: { pattern: "tested-*", path: wheelhouse, merge-multiple: true }
      - name: Audit the release
        run: tar -C .. -xf ../tool.tar && "$WS" audit ../wheelhouse --format github
      - name: Stage
        run: |
          "$WS" publish ../wheelhouse -r . --to "$STAGING" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
        env:
          STAGING: ${{ vars.STAGING_INDEX }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}

  promote:
    needs: [lock, stage]
    if: ${{ !cancelled() && needs.stage.result == 'success' }}
    runs-on: ubuntu-24.04
    environment: nightly
    steps:
      - uses: actions/checkout@v4
        with: { path: source }
      - uses: actions/download-artifact@v4
        with: { name: tool }
      - run: |
          tar -C .. -xf ../tool.tar
          "$WS" promote --lock "$LOCK" -r . --from "$STAGING" --to "$NIGHTLY" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
        env:
          STAGING: ${{ vars.STAGING_INDEX }}
          NIGHTLY: ${{ vars.NIGHTLY_INDEX }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
