// An extension with a HIP kernel of its own, which shares the runtime that the wheel bundles.

#include <Python.h>
#include <hip/hip_runtime.h>

#include <ember/array.hpp>

__global__ void fill(float* values, float value) { values[threadIdx.x] = value; }

static PyObject* gpu_counts(PyObject*, PyObject*) {
  int count = 0;
  if (hipGetDeviceCount(&count) != hipSuccess) count = 0;
  return Py_BuildValue("ii", count, ember::gpu_count());
}

PyMODINIT_FUNC PyInit_own_kernel() {
  static PyMethodDef methods[] = {{"gpu_counts", gpu_counts, METH_NOARGS, nullptr}, {}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "own_kernel", nullptr, 0, methods};
  return PyModuleDef_Init(&module);
}
