// An extension that is compiled against the installed wheel's headers and library.

#include <Python.h>

#include <array>
#include <ember/array.hpp>

namespace {

PyObject* doubled(PyObject* /*module*/, PyObject* number) {
  const auto value = static_cast<float>(PyFloat_AsDouble(number));
  if (PyErr_Occurred()) return nullptr;
  const ember::Array array({1}, &value, ember::Device::Cpu);
  return PyFloat_FromDouble(array.apply(ember::Operation::Add, array).sum());
}

}  // namespace

PyMODINIT_FUNC PyInit_doubled() {  // NOLINT(readability-identifier-naming): Python looks for this name.
  static std::array<PyMethodDef, 2> methods = {{{"doubled", doubled, METH_O, nullptr}, {}}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "doubled", nullptr, 0, methods.data()};
  return PyModuleDef_Init(&module);
}
