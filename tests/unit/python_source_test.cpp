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
  CHECK(imports_in("try:\n  import a\nfinally:\n  import b") == "a! b!");
}

TEST_CASE("a source file shows how it loads libraries and makes modules") {
  const PythonSource source =
      PythonSource::scan("CDLL('lib/libone.so.1', os.RTLD_GLOBAL)\nfrom . import two", true);
  CHECK(source.library_names == Strings{"libone.so.1"});
  CHECK(source.identifiers == Strings{"CDLL", "RTLD_GLOBAL", "os"});
  CHECK(source.mentions_rtld_global);
  CHECK(!PythonSource::scan("x = __path__[0]", true).makes_modules);
  CHECK(PythonSource::scan("__path__.append(x)", true).makes_modules);
}

}  // namespace wheelsmith::wheel
