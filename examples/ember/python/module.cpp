// ember._core: arrays cross into Python as capsules, which the Array class of __init__.py wraps.

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <array>
#include <stdexcept>

#include "ember/array.hpp"

namespace {

using ember::Array;
constexpr const char* capsule_name = "ember.Array";

/// A Python exception is set already.
struct Raised {};

template <class Result>
Result checked(Result result) {
  if (!result) throw Raised();
  return result;
}

const Array& unwrap(PyObject* capsule) {
  return *static_cast<Array*>(checked(PyCapsule_GetPointer(capsule, capsule_name)));
}

PyObject* wrap(Array array) {
  auto owned = std::make_unique<Array>(std::move(array));
  PyObject* capsule =
      checked(PyCapsule_New(owned.get(), capsule_name, [](PyObject* dying) { delete &unwrap(dying); }));
  static_cast<void>(owned.release());  // NOLINT(bugprone-unused-return-value): the capsule owns it now.
  return capsule;
}

ember::Device device_for(int on_gpu) { return on_gpu != 0 ? ember::Device::Gpu : ember::Device::Cpu; }

PyObject* create(PyObject* arguments) {
  PyObject* sizes = nullptr;
  PyObject* values = nullptr;
  int on_gpu = 0;
  checked(PyArg_ParseTuple(arguments, "O!Sp", &PyTuple_Type, &sizes, &values, &on_gpu));
  ember::Shape shape;
  auto left = static_cast<std::size_t>(PyBytes_Size(values)) / sizeof(float);
  for (Py_ssize_t axis = 0; axis < PyTuple_Size(sizes); ++axis) {
    shape.push_back(PyLong_AsSize_t(PyTuple_GetItem(sizes, axis)));
    checked(PyErr_Occurred() == nullptr);
    left = shape.back() != 0 && left % shape.back() == 0 ? left / shape.back() : 0;
  }
  if (left != 1) throw std::invalid_argument("the values must fill a shape that is not empty");
  return wrap({shape, reinterpret_cast<const float*>(PyBytes_AsString(values)), device_for(on_gpu)});
}

PyObject* read_values(PyObject* capsule) {
  const Array& array = unwrap(capsule);
  std::vector<float> values(array.size());
  array.read(values.data());
  return PyBytes_FromStringAndSize(reinterpret_cast<const char*>(values.data()),
                                   static_cast<Py_ssize_t>(values.size() * sizeof(float)));
}

PyObject* move_to(PyObject* arguments) {
  PyObject* array = nullptr;
  int on_gpu = 0;
  checked(PyArg_ParseTuple(arguments, "Op", &array, &on_gpu));
  return wrap(unwrap(array).to(device_for(on_gpu)));
}

PyObject* apply(PyObject* arguments) {
  unsigned char operation = 0;
  PyObject* left = nullptr;
  PyObject* right = nullptr;
  checked(PyArg_ParseTuple(arguments, "bOO", &operation, &left, &right));
  return wrap(unwrap(left).apply(static_cast<ember::Operation>(operation), unwrap(right)));
}

PyObject* matmul(PyObject* arguments) {
  PyObject* left = nullptr;
  PyObject* right = nullptr;
  checked(PyArg_ParseTuple(arguments, "OO", &left, &right));
  return wrap(unwrap(left).matmul(unwrap(right)));
}

PyObject* sum(PyObject* capsule) { return PyFloat_FromDouble(unwrap(capsule).sum()); }
PyObject* gpu_runtime(PyObject* /*nothing*/) { return PyUnicode_FromString(ember::gpu_runtime()); }
PyObject* gpu_count(PyObject* /*nothing*/) { return PyLong_FromLong(ember::gpu_count()); }

/// Turns C++ exceptions into Python's.
template <PyObject* (*function)(PyObject*)>
PyObject* exposed(PyObject* /*module*/, PyObject* arguments) {
  try {
    return function(arguments);
  } catch (const Raised&) {
    return nullptr;
  } catch (const std::invalid_argument& error) {
    return PyErr_Format(PyExc_ValueError, "%s", error.what());
  } catch (const std::exception& error) {
    return PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  }
}

std::array<PyMethodDef, 16> methods = {{
    {"create", exposed<create>, METH_VARARGS, nullptr},
    {"read", exposed<read_values>, METH_O, nullptr},
    {"move_to", exposed<move_to>, METH_VARARGS, nullptr},
    {"apply", exposed<apply>, METH_VARARGS, nullptr},
    {"matmul", exposed<matmul>, METH_VARARGS, nullptr},
    {"sum", exposed<sum>, METH_O, nullptr},
    {"gpu_runtime", exposed<gpu_runtime>, METH_NOARGS, nullptr},
    {"gpu_count", exposed<gpu_count>, METH_NOARGS, nullptr},
}};

// Arrays never change, so the module needs no lock on a free-threaded Python.
std::array<PyModuleDef_Slot, 2> slots = {{
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
}};

PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ember._core", nullptr, 0,      methods.data(),
                          slots.data(),          nullptr,       nullptr, nullptr};

}  // namespace

PyMODINIT_FUNC PyInit__core() { return PyModuleDef_Init(&definition); }  // NOLINT: Python chooses the name.
