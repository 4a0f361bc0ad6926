# A nightly release on GitHub Actions. `wheelsmith init --workflow` writes this file for your recipe.
#
# Set these variables in the repository:
#   WHEELSMITH_REPOSITORY, WHEELSMITH_REF  The repository and commit to build wheelsmith from.
#   STAGING_INDEX, NIGHTLY_INDEX           Two static indexes, each as s3://BUCKET/PREFIX.
#   AWS_REGION                             The region of their buckets.
#   GPU_RUNNERS                            A runner label for each kind of wheel that needs a GPU, such as
#                                          {"cuda-x86_64": "LABEL", "cuda-aarch64": "LABEL", "gfx950": "LABEL"}
#   NIGHTLY_URL                            Optional: the https address at which users reach the nightly index.
#
# Set the secrets AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the environments `staging` and `nightly`.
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
  RECIPE: "."
  # Signing writes the repository's name and each wheel's hash into a public log, for good.
  SIGN: "false"
  AWS_REGION: ${{ vars.AWS_REGION }}
  # Outside the sources, which the build copies.
  WS: ../tool/wheelsmith
  LOCK: ../lock/nightly.lock

defaults:
  run:
    shell: bash
    working-directory: source

jobs:
  # A program for each kind of CPU, named as `runner.arch` names it.
  tool:
    runs-on: ${{ matrix.cpu == 'ARM64' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    strategy:
      matrix:
        cpu: [X64, ARM64]
    steps:
      - uses: actions/checkout@v4
        with: { path: source, repository: "${{ vars.WHEELSMITH_REPOSITORY }}", ref: "${{ vars.WHEELSMITH_REF }}" }
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/pack ../tool && tar -C .. -cf ../tool.tar tool
      - uses: actions/upload-artifact@v4
        with: { name: "tool-${{ runner.arch }}", path: tool.tar }

  lock:
    needs: tool
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
        with: { path: source, submodules: recursive, fetch-depth: 0 }
      - uses: actions/download-artifact@v4
        with: { name: "tool-${{ runner.arch }}" }
      - uses: mamba-org/setup-micromamba@v2
      - id: plan
        name: Lock and plan
        run: |
          tar -C .. -xf ../tool.tar
          "$WS" lock -r "$RECIPE" --nightly -o "$LOCK"
          matrix=$("$WS" plan -r "$RECIPE" --lock "$LOCK" --format github)
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
          "$WS" plan -r "$RECIPE" --lock "$LOCK" | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with: { name: lock, path: lock }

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
        with: { path: source, submodules: recursive, fetch-depth: 0 }
      - uses: actions/download-artifact@v4
        with: { name: "tool-${{ runner.arch }}" }
      - uses: actions/download-artifact@v4
        with: { name: lock, path: lock }
      - uses: mamba-org/setup-micromamba@v2
      - run: tar -C .. -xf ../tool.tar && "$WS" build -r "$RECIPE" --lock "$LOCK" --cell "$CELL" --until audit -w ../wheelhouse
      - uses: actions/upload-artifact@v4
        with: { name: "built-${{ matrix.id }}", path: wheelhouse, compression-level: 0 }

  test:
    needs: [lock, build]
    if: ${{ !cancelled() && needs.lock.result == 'success' }}
    name: test ${{ matrix.id }}
    runs-on: ${{ fromJSON(vars.GPU_RUNNERS || '{}')[matrix.arch] || 'ubuntu-24.04' }}
    continue-on-error: ${{ matrix.optional }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.lock.outputs.matrix) }}
    env:
      NEEDS_GPU: ${{ matrix.family != 'cpu' && '--require-gpu' || '' }}
    steps:
      - uses: actions/checkout@v4
        with: { path: source, submodules: recursive, fetch-depth: 0 }
      - uses: actions/download-artifact@v4
        with: { name: "tool-${{ runner.arch }}" }
      - uses: actions/download-artifact@v4
        with: { name: lock, path: lock }
      - uses: mamba-org/setup-micromamba@v2
        if: runner.environment == 'github-hosted'
      - run: rm -rf ../wheelhouse
      - uses: actions/download-artifact@v4
        with: { name: "built-${{ matrix.id }}", path: wheelhouse }
      - run: |
          tar -C .. -xf ../tool.tar
          "$WS" test ../wheelhouse -r "$RECIPE" --lock "$LOCK" ${NEEDS_GPU:+"$NEEDS_GPU"} --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with: { name: "tested-${{ matrix.id }}", path: wheelhouse, compression-level: 0 }

  stage:
    needs: [lock, test]
    # The gate decides whether the cells that are missing were optional.
    if: ${{ !cancelled() && needs.lock.result == 'success' }}
    runs-on: ubuntu-24.04
    environment: staging
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with: { path: source, submodules: recursive, fetch-depth: 0 }
      - uses: actions/download-artifact@v4
        with: { name: "tool-${{ runner.arch }}" }
      - uses: actions/download-artifact@v4
        with: { name: lock, path: lock }
      - name: Gather
        uses: actions/download-artifact@v4
        with: { pattern: "tested-*", path: wheelhouse, merge-multiple: true }
      - name: Audit the release
        run: tar -C .. -xf ../tool.tar && "$WS" audit ../wheelhouse --format github
      - name: Sign
        if: env.SIGN == 'true'
        # It cannot read the names of wheel variants, which end in a label and not in a platform.
        run: find ../wheelhouse -regex '.*-\([^-]*linux[^-]*\|any\)\.whl' -exec pipx run pypi-attestations sign {} +
      - name: Stage
        run: |
          "$WS" publish ../wheelhouse -r "$RECIPE" --to "$STAGING" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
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
        with: { path: source, submodules: recursive, fetch-depth: 0 }
      - uses: actions/download-artifact@v4
        with: { name: "tool-${{ runner.arch }}" }
      - uses: actions/download-artifact@v4
        with: { name: lock, path: lock }
      - run: |
          tar -C .. -xf ../tool.tar
          "$WS" promote --lock "$LOCK" -r "$RECIPE" --from "$STAGING" --to "$NIGHTLY" ${URL:+--public-url "$URL"} --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
        env:
          STAGING: ${{ vars.STAGING_INDEX }}
          NIGHTLY: ${{ vars.NIGHTLY_INDEX }}
          URL: ${{ vars.NIGHTLY_URL }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
