import json

import pytest

from tests.scenarios.graphs import graph_of, imports_of, links_of


@pytest.mark.parametrize(
    "source",
    [
        "import './a'",
        'import type { A } from "./a.js"',
        "import {\n  a, // from './b'\n} from /* why */ './a'",
        "export * as a from './a'",
        "export type * from './a'",
        "export { a } from './a' with { type: 'js' }",
        "export import a = require('./a')",
        "type A = import('./a').A<string>[]",
        "const f = () => import(/* chunk */ `./a`)",
        "const s = `${require('./a')}`, all = [...require('./a')]",
        "function ( {{ <\nimport a from './a'",
        "import a from './a.ts?raw'",
    ],
)
async def test_every_form_of_import_counts(source):
    assert await imports_of("main.ts", {"main.ts": source, "a.ts": "", "b.ts": ""}) == {"a.ts"}


@pytest.mark.parametrize(
    "source",
    [
        "// import './a'\n/* require('./a') */",
        "const s = \"import './a'\", t = `\nimport a from './a'`",
        "const r = /import '.\\/a'/",
        "const p = <p>import a from './a'</p>",
        "Array.from('./a'); loader.require('./a'); myrequire('./a')",
        "import(`./a${x}`); require('./a' + x)",
        "import a from 'a'",
    ],
)
async def test_comments_strings_and_other_calls_are_no_imports(source):
    assert await imports_of("main.tsx", {"main.tsx": source, "a.ts": ""}) == set()


@pytest.mark.parametrize(
    ("importer", "specifier", "present", "expected"),
    [
        ("main.ts", "./a.js", ["a.js", "a.ts"], "a.ts"),
        ("main.js", "./a.js", ["a.js", "a.d.ts"], "a.js"),
        ("main.ts", "./a.mjs", ["a.mts", "a.ts"], "a.mts"),
        ("main.ts", "./a", ["a/index.ts", "a.tsx"], "a.tsx"),
        ("main.ts", "./a/", ["a/index.ts", "a.ts"], "a/index.ts"),
        ("a/b/main.ts", "..", ["a/index.ts", "a.ts"], "a/index.ts"),
        ("main.ts", "./user.service", ["user.service.ts"], "user.service.ts"),
        ("main.js", "./a.css", ["a.css"], "a.css"),
        ("main.js", "./data", ["data.json"], "data.json"),
    ],
)
async def test_a_relative_path_finds_the_file_that_the_toolchain_would(importer, specifier, present, expected):
    assert await imports_of(importer, dict.fromkeys(present, "") | {importer: f"import '{specifier}'"}) == {expected}


async def test_paths_count_from_the_configuration_that_states_them():
    files = {
        "config/base.json": '\ufeff{ // shared\n"compilerOptions": {"paths": {"@/*": ["../none/*", "../lib/*"], /* ! */'
        ' "@/ui/*": ["../ui/*"], "~/*": ["${configDir}/own/*"],},},}',
        "web/tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
        "web/tsconfig.app.json": '{"extends": ["../config/base", "./tsconfig.app.json"]}',
        "web/main.ts": "import '@/a'; import '@/ui/b'; import '~/c'",
    } | dict.fromkeys(["lib/a.ts", "lib/ui/b.ts", "ui/b.ts", "web/own/c.ts"], "")
    assert await imports_of("web/main.ts", files) == {"lib/a.ts", "ui/b.ts", "web/own/c.ts"}


async def test_base_url_and_root_dirs_widen_the_search():
    options = {"baseUrl": "src", "rootDirs": ["src", "generated"]}
    files = {"jsconfig.json": json.dumps({"compilerOptions": options}), "src/main.js": "import 'ui/a'; import './b'"}
    files |= {"src/ui/a.jsx": "", "generated/b.js": ""}
    assert await imports_of("src/main.js", files) == {"src/ui/a.jsx", "generated/b.js"}


@pytest.mark.parametrize(
    "workspace",
    [{"package.json": '{"workspaces": ["./packages/*"]}'}, {"pnpm-workspace.yaml": "packages:\n  - 'packages/**'"}],
)
async def test_a_workspace_package_leads_to_the_source_of_its_build(workspace):
    exports = {".": {"types": "./dist/index.d.ts"}, "./icons/*": {"import": "./dist/icons/*.js"}}
    app = {"imports": {"#db/*": "./db/*.js"}, "dependencies": {"near": "file:../../near"}}
    files = workspace | {
        "packages/ui/package.json": json.dumps({"name": "@acme/ui", "exports": exports}),
        "packages/old/package.json": '{"name": "old", "main": "lib/start.js"}',
        "packages/app/package.json": json.dumps(app),
        "packages/app/main.ts": "\n".join(
            f"import '{name}'"
            for name in ("@acme/ui", "@acme/ui/icons/x", "@acme/ui/src/hidden", "old", "#db/q", "near", "react")
        ),
        "fixtures/react/package.json": '{"name": "react"}',
    }
    inside = ["ui/src/index.ts", "ui/src/icons/x.tsx", "old/src/start.ts", "app/db/q.ts"]
    expected = {"near/index.js", *(f"packages/{path}" for path in inside)}
    files |= dict.fromkeys([*expected, "packages/ui/src/hidden.ts", "fixtures/react/index.js"], "")
    assert await imports_of("packages/app/main.ts", files) == expected


async def test_a_components_script_is_read_and_its_markup_is_not():
    page = (
        "<p>import './b'</p><!-- <script>import './b'</script> -->\n<script setup lang='ts'>import './A.vue'</script>"
    )
    assert await imports_of("Page.vue", {"Page.vue": page, "A.vue": "", "b.ts": ""}) == {"A.vue"}


async def test_mocks_workers_and_triple_slash_directives_are_references():
    source = '/// <reference path="a.d.ts" />\nvi.mock("./b"); new URL("./c.ts", import.meta.url)'
    _, references = await links_of({"m.ts": source, "a.d.ts": "", "b.ts": "", "c.ts": ""})
    assert references == {"m.ts > a.d.ts", "m.ts > b.ts", "m.ts > c.ts"}


@pytest.mark.parametrize("broken", ["{ not json", "[" * 100_000], ids=["syntax", "nesting"])
async def test_a_broken_configuration_is_named_and_relative_imports_still_count(broken):
    graph = await graph_of({"tsconfig.json": broken, "main.ts": "import './a'", "a.ts": ""})
    assert graph.edges == [("main.ts", "a.ts")]
    assert "tsconfig.json" in graph.warnings[0]


async def test_a_configuration_of_the_wrong_shape_is_passed_over():
    files = {
        "tsconfig.json": '{"extends": 3, "references": 1, "compilerOptions": {"paths": {"*": 7}, "baseUrl": {}}}',
        "package.json": '{"name": [], "workspaces": 1, "exports": 2, "imports": [], "main": null}',
    }
    assert await imports_of("m.ts", files | {"m.ts": "import 'x'; import '#y'; import '.'", "index.ts": ""}) == {
        "index.ts"
    }
