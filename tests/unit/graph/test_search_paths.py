"""The languages that look files up along a path: C and C++, Ruby and PHP."""

import json

import pytest

from tests.scenarios.graphs import imports_of, links_of


async def test_an_include_counts_in_every_branch_and_anywhere_but_in_comments_and_strings():
    source = """#if 0
# include "a.h"
#else
/* ours */ #include "../top.h"
#endif
int table[] = {
#include "rows.def"
};
// #include "no.h"
const char *s = R"(
#include "no.h"
)";
/*
#include "no.h"
*/"""
    files = dict.fromkeys(["src/a.h", "include/a.h", "top.h", "src/rows.def", "src/no.h"], "")
    assert await imports_of("src/m.cpp", files | {"src/m.cpp": source}) == {"src/a.h", "top.h", "src/rows.def"}


@pytest.mark.parametrize(
    "build",
    [
        {"CMakeLists.txt": "target_include_directories(x PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/two>)"},
        {"src/Makefile": "# -I../one\nCFLAGS += -I../two"},
        {"meson.build": "inc = include_directories('two')"},
    ],
)
async def test_a_build_file_says_which_folder_holds_a_header(build):
    files = build | {"src/m.c": "#include <api.h>", "one/api.h": "", "two/api.h": ""}
    assert await imports_of("src/m.c", files) == {"two/api.h"}


async def test_a_system_header_is_not_mistaken_for_a_file_of_the_same_name():
    source = "#include <time.h>\n#include <sys/stat.h>\n#include <vector>\n#include <shop/cart.h>"
    files = dict.fromkeys(["src/time.h", "compat/sys/stat.h", "docs/vector", "libs/include/shop/cart.h"], "")
    assert await imports_of("src/m.cc", files | {"src/m.cc": source}) == {"libs/include/shop/cart.h"}


@pytest.mark.parametrize(
    "source",
    [
        "require 'shop/cart'",
        "require_relative('shop/cart.rb')",
        "module Shop; autoload :Cart, 'shop/cart'; end",
        "module Shop\n  extend ActiveSupport::Autoload\n  autoload :Cart\nend",
        "def later = Kernel.load('shop/cart.rb')",
        "require File.expand_path('../shop/cart', __FILE__)",
        "require File.join(File.dirname(__FILE__), 'shop', 'cart')",
        'require "#{__dir__}/shop/cart"',
        "require 'shop/cart'\ndef broken(\n",
    ],
)
async def test_ruby_loads_a_file_in_many_ways(source):
    assert await imports_of("lib/shop.rb", {"lib/shop.rb": source, "lib/shop/cart.rb": ""}) == {"lib/shop/cart.rb"}


async def test_ruby_searches_the_load_path_and_not_the_files_own_folder():
    source = "require 'json'\nrequire 'other'\n=begin\nrequire 'no'\n=end\nYAML.load('no')\nputs <<~A\nrequire 'no'\nA"
    files = dict.fromkeys(["lib/shop/json.rb", "lib/no.rb", "gems/o/code/other.rb"], "")
    files |= {"lib/shop/a.rb": source, "gems/o/o.gemspec": "s.require_paths = %w[code]"}
    assert await imports_of("lib/shop/a.rb", files) == {"gems/o/code/other.rb"}


async def test_a_rails_constant_refers_to_the_file_of_the_innermost_class():
    assert await links_of(
        {
            "app/user.rb": "class User; end",
            "app/order.rb": "class Order; LIMIT = 1; end",
            "app/admin/user.rb": "module Admin; class User; end; end",
            "app/admin/page.rb": "module Admin\n  class Page\n    def f = User.find(Order::LIMIT)\n  end\nend",
        }
    ) == (set(), {"app/admin/page.rb > app/admin/user.rb", "app/admin/page.rb > app/order.rb"})


async def test_php_tells_use_from_classes_that_need_none():
    source = r"""<?php namespace App\Web;
        use App\Models\{Order, User as Person};
        use function App\tax;
        // use App\Models\Unused;
        class Page extends Base { use Cached;
            function f(Person $p) { new \App\Far('App\Models\Unused'); $p->Quiet; } }"""
    names = ["Models/Order", "Models/User", "Models/Unused", "Web/Base", "Web/Cached", "Web/Quiet", "Web/Person", "Far"]
    files = {f"src/{name}.php": "" for name in names} | {
        "composer.json": json.dumps({"autoload": {"psr-4": {"App\\": ["gone/", "src/"]}}}),
        "tax.php": "<?php namespace App; if (!function_exists('tax')) { function tax() {} }",
        "P.php": source,
    }
    assert await links_of(files) == (
        {"P.php > src/Models/Order.php", "P.php > src/Models/User.php", "P.php > tax.php"},
        {"P.php > src/Web/Base.php", "P.php > src/Web/Cached.php", "P.php > src/Far.php"},
    )


async def test_php_finds_a_class_outside_psr_4_by_its_declaration():
    files = {"a.php": r"<?php use Old\THING;", "lib/all.php": "<?php namespace Old { final class Thing {} }"}
    assert await imports_of("a.php", files) == {"lib/all.php"}


async def test_php_includes_count_between_its_tags_alone():
    source = """<p>Don't include 'no.php';</p><?php $x = '?>'; require_once __DIR__ . '/a.php'; // it's ?>
        require 'no.php'; <?php include(dirname(__DIR__) . "/b.php"); require ROOT . 'c.php'; include "$no.php" ?>"""
    files = dict.fromkeys(["web/a.php", "b.php", "c.php", "web/no.php"], "") | {"web/page.php": source}
    assert await imports_of("web/page.php", files) == {"web/a.php", "b.php", "c.php"}


@pytest.mark.parametrize("importer", ["lib/x.rb", "lib/x/server.rb", "lib/x/test/case.rb", "app/models/a.rb"])
@pytest.mark.parametrize("namesake", ["lib/x/test/socket.rb", "lib/x/lib/socket.rb", "test/socket.rb", "socket.rb"])
async def test_ruby_does_not_take_the_standard_library_for_a_file_that_is_on_no_load_path(importer, namesake):
    assert await imports_of(importer, {importer: 'require "socket"', namesake: ""}) == set()


async def test_a_ruby_test_loads_from_its_own_projects_test_and_lib():
    files = dict.fromkeys(["lib/gem/test/helper.rb", "lib/gem/lib/shop.rb", "lib/gem/Gemfile"], "")
    files["lib/gem/test/unit/a_test.rb"] = "require 'helper'\nrequire 'shop'"
    assert await imports_of("lib/gem/test/unit/a_test.rb", files) == {"lib/gem/test/helper.rb", "lib/gem/lib/shop.rb"}
