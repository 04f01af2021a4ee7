import ast
import re
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent


def imported(*patterns):
    modules = set()
    for path in (path for pattern in patterns for path in ROOT.glob(pattern)):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module.partition(".")[0])
    providers = packages_distributions()
    others = modules - sys.stdlib_module_names - {"dynsurv_core", "pages"}
    return {providers.get(module, [module])[0].lower().replace("_", "-") for module in others}


def test_the_product_requires_exactly_what_it_imports_and_each_below_its_next_major_version():
    lines, optional = ((ROOT / name).read_text().split() for name in ("requirements.txt", "requirements-all.txt"))
    assert {re.match(r"[\w-]+", line)[0] for line in lines + optional} == imported(
        "app.py", "dynsurv.py", "dynsurv_core/**/*.py", "pages/**/*.py"
    )
    assert [line for line in lines if not re.search("==|>=.*,<", line)] == []
