# Everything that builds, lints and tests wheelsmith. scripts/setup installs it into build/env.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build
  - gxx=14.3.0
  - sysroot_linux-64=2.28
  - cmake=4.4.4
  - ninja=1.13.2
  - pkg-config=0.29.2
  - ccache=4.14
  # Libraries
  - cli11=2.7.2
  - cmark-gfm=0.29.0.gfm.8
  - isa-l=2.32.1
  - libarchive=3.8.9
  - libcurl=8.23.0
  - liblief=0.17.6
  - libzip=1.12.1
  - nlohmann_json=3.12.0
  - openssl=3.6.5
  - tomlplusplus=3.3.0
  - zlib-ng=2.3.3
  - zstd=1.5.7
  # Tests
  - doctest=2.5.2
  - packaging=26.3
  - pip=26.2.1
  - pytest=9.1.1
  - python=3.12.15
  - uv=0.12.21
  # Linters
  - clang-tools=20.1.8
  - mypy=1.20.0
  - ruff=0.16.9
  - shellcheck=0.11.0
