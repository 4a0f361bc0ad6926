#include "wheel/python_source.hpp"

#include <doctest/doctest.h>

#include "base/format.hpp"
#include "base/text.hpp"

namespace wheelsmith::wheel {
namespace {

/// "a! b? c~" for imports that are always made, sometimes made and guarded.
std::string imports_in(std::string_view text) {
  return join(mapped(PythonSource::scan(text, false).imports,
                     [](const ImportStatement& it) {
                       return fmt("{}{}{}", it.module, it.names.empty() ? "" : ":" + join(it.names, ","),
                                  std::string_view("~?!")[static_cast<size_t>(it.when)]);
                     }),
              " ");
}

}  // namespace

TEST_CASE("import statements are read in all their forms") {
  CHECK(imports_in("import a.b as c, d; from .. import (\n  e as f,  # g\n  h,\n)") == "a.b! d! ..:e,h!");
  CHECK(imports_in("\xEF\xBB\xBF"
                   "from .a \\\r\n  import *\r\n") == ".a:*!");
  CHECK(imports_in("\"\"\"\nimport a\n\"\"\"\nx = \"\\\"\"; y = '#'; import b\n# import c") == "b!");
  CHECK(imports_in("x = {\n'a':\n1}\nimport a\nraise X from y") == "a!");
}

TEST_CASE("an import is unconditional only outside functions, conditions and forgiving handlers") {
  CHECK(imports_in("if x: import a\nelse:\n\timport b\nimport c") == "a? b? c!");
  CHECK(imports_in("class A:\n  import a\n  def f(x: int):\n    import b\n  import c") == "a! b? c!");
  CHECK(imports_in("try:\n  import a\nexcept E:\n  import b\nelse:\n  import c") == "a~ b? c?");
  CHECK(imports_in("try:\n  import a\nexcept E:\n  raise F") == "a!");
  CHECK(imports_in("try:\n  import a\nexcept E:\n  if x:\n    raise") == "a~");
  CHECK(imports_in("try:\n  import a\nexcept E:\n  raise\nexcept F:\n  pass\n") == "a~");
  CHECK(imports_in("try:\n  import a\nexcept E:\n  if x: raise\n  elif y: raise\n  else: raise") == "a!");
  CHECK(imports_in("try:\n  import a\nexcept E:\n  if x: pass\n  elif y: raise\n  else: raise") == "a~");
  CHECK(imports_in("try:\n  import a\nfinally:\n  import b") == "a! b!");
}

TEST_CASE("a source file shows the kernel sources and the libraries that it names") {
  const PythonSource source = PythonSource::scan(
      "'doc.cu'\nA = ['csrc/a.cu', f'{x}.cu', '.cu', 'see b.cu']\nopen(here(__file__, 'c.hip')).read()\n"
      "load_library('_fft')",
      false);
  CHECK(*source.kernel_sources == Strings{"a.cu", "c.hip"});
  CHECK(*source.kernel_sources_read == Strings{"c.hip"});
  CHECK(*source.opened_names == Strings{"_fft"});
  CHECK(PythonSource::scan("open(cache / 'c.cu').read()", false).kernel_sources_read.empty());
}

TEST_CASE("a source file shows how it loads libraries and makes modules") {
  const PythonSource source =
      PythonSource::scan("CDLL('lib/libone.so.1', os.RTLD_GLOBAL)\nfrom . import two", true);
  CHECK(*source.library_names == Strings{"libone.so.1"});
  CHECK(*source.identifiers == Strings{"CDLL", "RTLD_GLOBAL", "os"});
  CHECK(source.mentions_rtld_global);
  for (const char* text : {"CDLL(x)", "cdll[x]", "map(cdll.LoadLibrary, x)", "torch.ops.load_library(x)"})
    CHECK_MESSAGE(PythonSource::scan(text, false).opens_libraries, text);
  for (const char* text : {"CDLL(x, mode=0x100)", "getattr(os, 'RTLD_GLOBAL', 0)"})
    CHECK(PythonSource::scan(text, false).mentions_rtld_global);
  for (const char* text : {"x = __path__[0]", "walk_packages(__path__)", "if 'a' in sys.modules: pass",
                           "x = sys.modules['a']", "sys.modules.get('a')", "sys.modules['a'] == x"})
    CHECK_MESSAGE(!PythonSource::scan(text, true).makes_modules, text);
  for (const char* text :
       {"__path__.append(x)", "__path__ += x", "__path__[:] = x", "sys.modules[f(a[0])] = x",
        "sys.modules.update(x)", "alias(sys.modules)", "widen(__path__)"})
    CHECK_MESSAGE(PythonSource::scan(text, true).makes_modules, text);
}

TEST_CASE("a source file shows the calls whose failure nothing forgives") {
  const auto opens_on_import = [](const char* text) {
    return contains(*PythonSource::scan(text, false).calls, Call{.callee = library_opener});
  };
  for (const char* text : {"CDLL(x)", "class A:\n  if x: y = CDLL(x)", "try: CDLL(x)\nexcept E: raise F",
                           "try:\n  if x: CDLL(x)\nfinally: pass", "try: a()\nexcept E: CDLL(x)"})
    CHECK_MESSAGE(opens_on_import(text), text);
  for (const char* text : {"def f(): CDLL(x)", "def load_library(): pass", "from ctypes import CDLL",
                           "try: CDLL(x)\nexcept E: pass", "with suppress(E): CDLL(x)"})
    CHECK_MESSAGE(!opens_on_import(text), text);
}

TEST_CASE("a name that is only used is not defined") {
  const std::string text = "from . import a as b\nc = d.e(f)\ndef g(): h.i()\nimport j.k\ntype L[T] = T";
  const Strings bound = PythonSource::scan(text, true).bound_names;
  for (const char* name : {"b", "c", "g", "j", "L"}) CHECK_MESSAGE(contains(bound, name), name);
  for (const char* name : {"a", "d", "e", "f", "h", "i"}) CHECK_MESSAGE(!contains(bound, name), name);
}

}  // namespace wheelsmith::wheel
