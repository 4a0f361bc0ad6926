import re

from workshop import REPOSITORY


def test_the_page_of_checks_is_current(shop):
    page = shop.wheelsmith("explain", "--format=markdown").stdout
    assert (REPOSITORY / "docs/checks.md").read_text() == page, "write it again with: explain --format markdown"


def test_explain_prints_one_manual(shop):
    assert shop.wheelsmith("explain", "rpath/absolute").stdout.count("Why it matters") == 1
    assert "the nearest is 'rpath/absolute'" in shop.wheelsmith("explain", "rpath/absolut", expect=2).stderr


def test_the_recipe_in_the_manual_resolves(shop):
    shop.write(
        "wheelsmith.toml", re.search(r"```toml\n(.*?)```", (REPOSITORY / "docs/recipes.md").read_text(), re.S)[1]
    )
    assert '"CUDA_ARCH_LIST": "8.0;9.0;12.0+PTX"' in shop.wheelsmith("plan", "--format=json").stdout


def test_links_between_pages_lead_somewhere():
    for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
