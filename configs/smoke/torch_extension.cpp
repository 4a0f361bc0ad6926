// Compiles against the installed headers, and calls into the installed libraries.
#include <Python.h>
// Python's header has to come first.
#include <ATen/core/Tensor.h>
#include <ATen/ops/ones.h>

#include <array>

namespace {

PyObject* sum_of_ones(PyObject* /*module*/, PyObject* count) {
  return PyFloat_FromDouble(at::ones({PyLong_AsLong(count)}).sum().item<double>());
}

std::array<PyMethodDef, 2> methods = {{{"sum_of_ones", sum_of_ones, METH_O, nullptr}, {}}};
PyModuleDef module = {PyModuleDef_HEAD_INIT, "torch_extension", nullptr, -1, methods.data()};

}  // namespace

PyMODINIT_FUNC PyInit_torch_extension() { return PyModule_Create(&module); }
