"""What goes into the wheel. The metadata is in pyproject.toml."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["mlbt_convlab*"]), "mlbt_convlab.configs"],
    package_dir={"mlbt_convlab": "mlbt_convlab", "mlbt_convlab.configs": "configs"},
    package_data={
        "mlbt_convlab": ["py.typed", "bundled/*/*", "benchmark/templates/*", "*/*.yaml", "data/written/*"],
        "mlbt_convlab.configs": ["*.yaml"],
    },
)
