"""The languages that import packages: an edge leads to the files whose declarations are used."""

from tests.scenarios.graphs import imports_of, links_of

GO = {
    "go.mod": "module example.com/shop // ours\n",
    "cart/cart.go": "package basket\ntype Cart struct{ Items int }\nfunc New() *Cart { return nil }",
    "cart/total.go": "package basket\nfunc (c *Cart) Total() int { return 0 }",
    "cart/limits.go": "package basket\nconst (\n\tMin = iota\n\tMax\n)",
    "cart/cart_test.go": "package basket\nfunc New2() {}",
}


async def test_go_leads_to_the_files_of_the_names_and_methods_that_are_used():
    main = '//go:build windows\npackage main\nimport (\n\t"fmt"\n\t"example.com/shop/cart"\n)\n'
    files = GO | {"main.go": main + "func main() { fmt.Println(basket.New().Total()) } // basket.Max"}
    assert await imports_of("main.go", files) == {"cart/cart.go", "cart/total.go"}


async def test_go_follows_aliases_and_a_blank_import_leads_to_every_file_but_the_tests():
    files = GO | {
        "a.go": 'package main\nimport c "example.com/shop/cart"\nvar x = c.Max',
        "b.go": "package main\nimport . `example.com/shop/cart`\nvar y = Max",
        "c.go": 'package main\nimport _ "example.com/shop/cart"',
        "d.go": 'package main\nimport "example.com/shopping/cart"\nvar s = `\nimport "example.com/shop/cart"`',
    }
    imports, references = await links_of(files)
    assert imports == {f"{name}.go > cart/limits.go" for name in "abc"} | {
        "c.go > cart/cart.go",
        "c.go > cart/total.go",
    }
    assert references == {"cart/total.go > cart/cart.go"}


async def test_go_takes_the_copy_of_a_module_that_go_work_or_replace_names():
    main = 'package main\nimport "x.org/lib"\nvar _ = lib.F'
    files = {f"{copy}/go.mod": "module x.org/lib" for copy in ("one", "two")}
    files |= {f"{copy}/lib.go": "package lib\nfunc F() {}" for copy in ("one", "two", "a/fork")}
    files |= {"a/go.mod": "module a\nreplace (\n\tx.org/lib v1.0.0 => ./fork\n)", "a/main.go": main}
    files |= {"go.work": "go 1.22\nuse (\n\t./b\n\t./two\n)", "b/go.mod": "module b", "b/main.go": main}
    assert (await links_of(files))[0] == {"a/main.go > a/fork/lib.go", "b/main.go > two/lib.go"}


async def test_go_without_a_module_file_works_out_its_import_path():
    files = {"main.go": 'package main\nimport "github.com/acme/shop/db"', "db/db.go": "package db"}
    assert await imports_of("main.go", files) == {"db/db.go"}


async def test_java_tells_imports_from_classes_that_need_none():
    source = """package app;
        import static lib.Money.ZERO;
        import lib.Outer.Inner;
        import model.*;
        import other.Item;
        // import lib.Unused;
        class Main { Order o; Item i; Near n; far.Away a; String s = "Quiet"; class Own {} Own own; }"""
    names = "lib/Money lib/Outer lib/Unused model/Order model/Item model/User other/Item app/Near app/Quiet app/Own"
    files = {
        f"src/{name}.java": "package {}; public class {} {{}}".format(*name.split("/"))
        for name in [*names.split(), "far/Away"]
    }
    imports, references = await links_of(files | {"Main.java": source})
    assert imports == {
        f"Main.java > src/{name}.java" for name in ("lib/Money", "lib/Outer", "model/Order", "other/Item")
    }
    assert references == {"Main.java > src/app/Near.java", "Main.java > src/far/Away.java"}


async def test_a_class_that_two_projects_declare_is_the_nearer_one():
    files = {f"{project}/x/Config.java": "package x; public class Config {}" for project in "ab"}
    assert await imports_of("b/y/Main.java", files | {"b/y/Main.java": "import x.Config;"}) == {"b/x/Config.java"}


async def test_kotlin_finds_functions_and_extensions_by_declaration_and_java_finds_their_file():
    imports, references = await links_of(
        {
            "Text.kt": "package util\nobject Limits\nfun <T> List<T>.second() = this[1]",
            "Money.kt": "package util\nclass Price(val total: Int)\nprivate fun hidden() = 1",
            "Near.kt": "package app\nfun greet() {}",
            "A.kt": "package app\nimport util.Price as P\nimport util.second\nfun a() = greet()",
            "B.kt": "package app\nimport util.*\nfun b(greet: Int) = xs.second() + total + hidden() + greet",
            "C.java": "import util.TextKt; class C {}",
        }
    )
    assert imports == {"A.kt > Money.kt", "A.kt > Text.kt", "B.kt > Text.kt", "C.java > Text.kt"}
    assert references == {"A.kt > Near.kt"}


async def test_csharp_looks_in_enclosing_namespaces_and_then_in_those_of_using():
    source = """
        #if DEBUG
        using Shop.Models;
        #else
        using static Shop.Tools.Money;
        #endif
        using Alias = Shop.Tools.Clock;
        namespace Shop.Web {
            [Audited] class Page { Result<Order> r; Settings s; public int User { get; } void F() => r.Save(); }
        }"""
    declared = {
        "Order": "namespace Shop.Models; public record Order(int Id);",
        "User": "namespace Shop.Models; class User {} class Settings {}",
        "Result": "namespace Shop.Models { class Result {} }",
        "ResultOfT": "namespace Shop { namespace Models { class Result<T> {} } }",
        "Saving": "namespace Shop.Models; static class Saving { public static void Save<T>(this T t) {} }",
        "Money": "namespace Shop.Tools; static class Money {}",
        "Clock": "namespace Shop.Tools; struct Clock {}",
        "Settings": "namespace Shop; class Settings {}",
        "Audited": "namespace Shop.Web; class AuditedAttribute {}",
    }
    imports, references = await links_of({f"{name}.cs": text for name, text in declared.items()} | {"P.cs": source})
    assert imports == {f"P.cs > {name}.cs" for name in ("Order", "ResultOfT", "Saving", "Money", "Clock")}
    assert references == {"P.cs > Settings.cs", "P.cs > Audited.cs"}


async def test_a_global_using_holds_in_its_own_project_alone():
    files = {f"{name}/{name}.csproj": "<Project/>" for name in "ab"} | {"lib/T.cs": "namespace Lib; class T {}"}
    files |= {f"{name}/Use.cs": "class Use { T t; }" for name in "ab"} | {"a/Usings.cs": "global using Lib;"}
    assert await links_of(files) == ({"a/Usings.cs > lib/T.cs"}, {"a/Use.cs > lib/T.cs"})


async def test_an_unused_import_leads_to_all_of_a_small_package_and_one_file_of_a_large_one():
    files = {f"{size}/{n}.cs": f"namespace N{size}; class T{n} {{}}" for size in (2, 9) for n in range(size)}
    assert await imports_of("m.cs", files | {"m.cs": "using N2; using N9;"}) == {"2/0.cs", "2/1.cs", "9/0.cs"}


async def test_swift_modules_are_the_targets_of_the_package():
    manifest = '[.target(name: "shop-core", dependencies: [.target(name: "X")], path: "Core"), .target(name: "App")]'
    imports, references = await links_of(
        {
            "Package.swift": f"let targets = {manifest}",
            "Core/Cart.swift": "public final class Cart {}\nprivate struct Secret {}",
            "Core/Deep/Tax.swift": "public func tax(_ cart: Cart) {}",
            "Core/Trim.swift": "extension String { public func trimmed() {} }",
            "Sources/App/main.swift": 'import Foundation\nimport shop_core\nlet c = Cart(tax: "a".trimmed())',
            "Tests/AppTests/T.swift": "@testable import shop_core\n// Cart\nfunc t() { tax(Secret()) }",
        }
    )
    assert imports == {
        "Sources/App/main.swift > Core/Cart.swift",
        "Sources/App/main.swift > Core/Trim.swift",
        "Tests/AppTests/T.swift > Core/Deep/Tax.swift",
    }
    assert references == {"Core/Deep/Tax.swift > Core/Cart.swift"}
