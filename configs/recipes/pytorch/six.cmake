# NNPACK's generator needs six, and would download it.
set(PYTHON_SIX_SOURCE_DIR "${PROJECT_SOURCE_DIR}/third_party/six")
