import pytest

from sakura.graph.definitions import grammar_with_definitions, structure_of
from sakura.graph.words import may_define

SAMPLES = {
    "a.py": (
        "TAX = 1\nclass Cart:\n  @cached\n  def total(self):\n    x = 1\n    return x\n",
        "TAX:1-1 Cart:2-6 total:3-6",
    ),
    "a.js": (
        "const total = (a) => {\n  const x = 1\n}\nexports.tax = function() {}\nx = { pay: async () => 1, n: 2 }\n",
        "total:1-3 tax:4-4 pay:5-5",
    ),
    "a.ts": ("export interface Item {\n  price(): number\n}\ntype Id = string\n", "Item:1-3 price:2-2 Id:4-4"),
    "a.tsx": ("export const Cart = memo(({ a }) => {\n  return <p>{a}</p>\n})\n", "Cart:1-3"),
    "a.vue": ("<template>\n<p>it's</p>\n</template>\n<script>\nfunction total() {}\n</script>\n", "total:5-5"),
    "a.rb": ("module Shop::Cart\n  MAX = 1\n  def self.empty?\n  end\nend\n", "Cart:1-5 MAX:2-2 empty?:3-4"),
    "a.go": (
        "package a\nconst Max = 1\ntype Cart struct{}\nfunc (c *Cart) Total() int {\n\tvar x = 1\n}\n",
        "Max:2-2 Cart:3-3 Total:4-6",
    ),
    "A.java": (
        "class Cart {\n  int max = 1;\n  @Override\n  List<T> total(int a) {\n    int x = 1;\n  }\n}\n",
        "Cart:1-7 max:2-2 total:3-6",
    ),
    "a.kt": ("object Cart {\n  fun String.total() = 1\n}\nval max = 1\n", "Cart:1-3 total:2-2 max:4-4"),
    "a.cs": ("class Cart {\n  public int Max { get; }\n  void Total() {}\n}\n", "Cart:1-4 Max:2-2 Total:3-3"),
    "a.c": ("#define MAX 1\nstruct cart { int a; };\nchar *total(struct cart c) {\n}\n", "MAX:1-1 cart:2-2 total:3-4"),
    "a.cpp": ("class Cart {};\nint &Cart::total(int a) {\n}\n", "Cart:1-1 total:2-3"),
    "a.rs": (
        "impl<T> Cart<T> {\n  #[inline]\n  pub fn total() {}\n}\nconst MAX: u8 = 1;\n",
        "Cart:1-4 total:2-3 MAX:5-5",
    ),
    "a.php": ("<?php\nclass Cart {\n  const MAX = 1;\n  function total() {}\n}\n", "Cart:2-5 MAX:3-3 total:4-4"),
    "a.swift": ("struct Cart {\n  func total() {\n    let x = 1\n  }\n}\n", "Cart:1-5 total:2-4"),
    "a.scala": ("object Cart {\n  def total(a: Int) = 1\n}\n", "Cart:1-3 total:2-2"),
    "a.ex": ("defmodule Shop.Cart do\n  def total(a) do\n    sum(a)\n  end\nend\n", "Cart:1-5 total:2-4"),
    "a.hs": ("data Cart = Cart\ntotal a =\n  a\n", "Cart:1-1 total:2-3"),
    "a.lua": ("function Cart.total(a)\nend\n", "total:1-2"),
    "a.sh": ("total() {\n  echo\n}\n", "total:1-3"),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_each_language_gives_its_definitions_and_a_text_search_would_find_them(path):
    text, expected = SAMPLES[path]
    found = structure_of(text, grammar_with_definitions(path)).definitions
    assert " ".join(f"{each.name}:{each.first}-{each.last}" for each in found) == expected
    assert [each.name for each in found if not may_define(text, each.name.rstrip("?"))] == []


@pytest.mark.parametrize(
    "line", ["  x = total(1)", "  return total(1);", "  cart.total()", "  total(1);", "def totals():"]
)
def test_a_call_does_not_look_like_a_definition(line):
    assert not may_define(line, "total")


def test_comments_and_strings_are_blanked_line_for_line():
    code = structure_of('a = "总计 total" # total\n"""\ntotal\n"""\nb = total\n', "python").code
    assert [number for number, line in enumerate(code, 1) if "total" in line] == [5]
