import pytest

from tests.scenarios.graphs import imports_of, links_of

CRATE = {
    "Cargo.toml": '[package]\nname = "my-shop"\nedition = "2021"',
    "src/lib.rs": "mod cart; pub mod pay; mod user; pub use pay::card as plastic; pub use cart::Cart;",
    "src/cart.rs": "pub mod item;",
    "src/cart/item.rs": "",
    "src/pay/mod.rs": "pub mod card; mod charge; pub use charge::charge;",
    "src/pay/card.rs": "",
    "src/pay/charge.rs": "",
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("use crate::cart::item::Item;", ["cart/item"]),
        ("use crate::{cart::{self, item::*}, pay::card::Card as C};", ["cart", "cart/item", "pay/card"]),
        ("use super::Cart;", ["lib"]),
        ("use crate::plastic::Card;", ["pay/card"]),
        ("use crate::pay::charge;", ["pay/mod"]),
        ("use crate::pay::*; fn f() { use card::Card; }", ["pay/mod", "pay/card"]),
        ("mod tests { use super::*; use super::super::cart; }", ["cart"]),
        ("macro_rules! m { () => { use $crate::cart::Cart; } }", ["cart"]),
        ("use std::fmt; use cart::Cart;", []),
        ('/* /* */ use crate::cart; */ const S: &str = r#"use crate::cart;"#;', []),
        ("use crate::cart::Cart\nuse crate::pay::card;\nfn broken( {", ["cart", "pay/card"]),
    ],
)
async def test_use_leads_to_the_last_module_on_its_path(source, expected):
    found = await imports_of("src/user.rs", CRATE | {"src/user.rs": source})
    assert found == {f"src/{name}.rs" for name in expected}


async def test_mod_counts_under_every_cfg_inside_macros_and_by_path():
    source = """
        #[cfg(unix)] #[path = "os/unix.rs"] mod sys;
        #[cfg_attr(windows, path = "os/win.rs")] mod net;
        cfg_if! { if #[cfg(a)] { mod r#async; } }
        mod outer { const C: char = '}'; mod inner; }
        include!("table.rs");"""
    expected = {f"src/{name}.rs" for name in ("os/unix", "os/win", "net", "async", "outer/inner", "table")}
    files = dict.fromkeys([*expected, "src/sys.rs", "src/inner.rs"], "") | {"src/main.rs": source}
    assert await imports_of("src/main.rs", files) == expected


async def test_a_test_is_a_crate_of_its_own_that_names_the_library():
    files = CRATE | {
        "tests/it.rs": "mod common; use my_shop::pay::card; use crate::common::x;",
        "tests/common/mod.rs": "",
    }
    assert await imports_of("tests/it.rs", files) == {"tests/common/mod.rs", "src/pay/card.rs"}


async def test_a_workspace_member_is_found_under_the_name_that_its_user_gives_it():
    files = {
        "Cargo.toml": '[workspace.dependencies]\nshop-core = { path = "core" }',
        "core/Cargo.toml": '[package]\nname = "shop-core"\n[lib]\npath = "core.rs"',
        "core/core.rs": "pub mod db;",
        "core/db.rs": "",
        "log/Cargo.toml": '[package]\nname = "log"',
        "log/src/lib.rs": "",
        "app/Cargo.toml": '[dependencies]\nshop-core.workspace = true\nlog = "0.4"\n'
        'ours = { path = "../log", package = "log" }',
        "app/src/main.rs": "use shop_core::db::Pool; use log::info; fn main() { ours::start() }",
    }
    assert await links_of(files) == (
        {"app/src/main.rs > core/db.rs", "core/core.rs > core/db.rs"},
        {"app/src/main.rs > log/src/lib.rs"},
    )


async def test_modules_that_re_export_each_other_do_not_loop():
    files = {"lib.rs": "mod a; mod b; use a::x::Y;", "a.rs": "pub use crate::b::*;", "b.rs": "pub use crate::a::*;"}
    assert await imports_of("lib.rs", files) == {"a.rs", "b.rs"}
