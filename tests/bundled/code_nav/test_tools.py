"""The code-nav tools, loaded as an agent loads them."""

import sys

import pytest

from armrunner.basic.extensions import load_extensions
from tests.support.repo import CHECKOUT

SHOP = """\
    from money import total as add_up
    \f
    class Cart(Base):
        @property
        def price(self) -> int:
            def total():
                return "total(1)"  # total(2)
            return add_up(self.items)

    if True:
        async def price(cart): ...

    money.total([])
"""


@pytest.fixture
def call(repo, monkeypatch):
    repo.commit({"shop/cart.py": SHOP, "money.py": "def total(items):\r\n    return 0\r\n", ".gitignore": "built/\n"})
    repo.write({"built/copy.py": SHOP})
    monkeypatch.chdir(repo.path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    tools = {tool.name: tool for tool in load_extensions(sorted(CHECKOUT.glob("arms/code-nav/*_tools.py")))}

    def call(tool, /, error=False, **arguments):
        result = tools[tool].call(arguments)
        assert result.error == error, result.output
        return result.output

    return call


def test_outline_nests_and_counts_decorators(call):
    assert call("outline", path="shop/cart.py").splitlines() == [
        "class Cart 3-8",
        "  def price 4-8",
        "    def total 6-7",
        "async def price 11-11",
    ]


def test_read_symbol_prefers_the_exact_name_and_suggests_a_close_one(call):
    assert call("read_symbol", path="shop/cart.py", name="price") == "price 11-11\n    async def price(cart): ..."
    assert call("read_symbol", path="shop/cart.py", name="Cart.price").startswith("Cart.price 4-8\n    @property\n")
    assert "Did you mean Cart?" in call("read_symbol", error=True, path="shop/cart.py", name="Carts")


def test_find_symbol_leaves_out_ignored_files_and_names_those_it_cannot_parse(call, repo):
    repo.write({"draft.py": "def price(:\n", "latin.py": b"# coding: latin-1\ndef price(caf\xe9): ...\n"})

    assert call("find_symbol", name="price").splitlines() == [
        "latin.py:2 def price(café)",
        "shop/cart.py:5 def Cart.price(self) -> int",
        "shop/cart.py:11 async def price(cart)",
        "[Not searched, as they do not parse: draft.py]",
    ]
    assert "does not parse" in call("outline", error=True, path="draft.py")
    assert "not a Python name" in call("find_symbol", error=True, name="price(")


def test_callers_follows_a_renamed_import_and_ignores_strings_and_comments(call):
    assert call("callers", name="total") == "shop/cart.py:8 in Cart.price\nshop/cart.py:13 in <module>"
    assert call("callers", name="Cart") == "Nothing calls Cart."


def test_tree_and_working_changes_see_what_is_uncommitted(call, repo):
    assert call("working_changes") == "Nothing has changed."
    repo.git("mv", "money.py", "cash.py")
    repo.write({"shop/cart.py": SHOP + "    pass\n", "shop/to do.txt": ""})

    assert call("working_changes").splitlines() == [
        "added cash.py +2 -0",
        "deleted money.py +0 -2",
        "modified shop/cart.py +1 -0",
        "untracked shop/to do.txt",
    ]
    assert call("tree") == "./: .gitignore cash.py\nshop/: cart.py 'to do.txt'"
    assert call("tree", folder=str(repo.path / "shop")) == "shop/: cart.py 'to do.txt'"
    assert "no files in built" in call("tree", error=True, folder="built")


def test_outside_git_there_is_a_tree_but_no_changes(call, repo, monkeypatch):
    monkeypatch.chdir(repo.home)

    assert call("tree") == "./: .gitconfig"
    assert "not a git repository" in call("working_changes", error=True)


def test_read_lines_stops_at_the_end_and_at_its_limit(call, repo):
    repo.write({"long.txt": "line\n" * 600})

    assert call("read_lines", path="money.py", start=2, end=9) == "    return 0"
    assert call("read_lines", path="long.txt", start=1, end=600).endswith("[100 more lines. Read on from there.]")
    assert "money.py has 2" in call("read_lines", error=True, path="money.py", start=3, end=4)
    assert "There is no file" in call("read_lines", error=True, path="shop", start=1, end=1)
