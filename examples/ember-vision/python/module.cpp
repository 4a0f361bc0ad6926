#include <Python.h>

#include <array>
#include <ember/array.hpp>

namespace {

PyObject* luminance(PyObject* /*module*/, PyObject* arguments) {
  std::array<float, 3> colour = {};
  if (!PyArg_ParseTuple(arguments, "fff", colour.data(), &colour[1], &colour[2])) return nullptr;
  const std::array<float, 3> weights = {0.2126F, 0.7152F, 0.0722F};  // ITU-R BT.709
  const ember::Array pixel({1, 3}, colour.data(), ember::Device::Cpu);
  return PyFloat_FromDouble(pixel.matmul(ember::Array({3, 1}, weights.data(), ember::Device::Cpu)).sum());
}

}  // namespace

PyMODINIT_FUNC PyInit__vision() {  // NOLINT(bugprone-reserved-identifier): Python looks for this name.
  static std::array<PyMethodDef, 2> methods = {
      {{"luminance", luminance, METH_VARARGS, "How bright a linear RGB colour is."}, {}}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_vision", nullptr, 0, methods.data()};
  return PyModuleDef_Init(&module);
}
