"""The public functions name an argument of the wrong type."""

import numpy as np
import pytest

from mlbt_convlab import MLBTError, compare, evaluate, train
from mlbt_convlab.arguments import checked_arguments


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: evaluate(limit="5"), "limit must be int or None, not the str '5'"),
        (lambda: evaluate(limit=2.5), "limit must be int or None, not the float 2.5"),
        (lambda: evaluate(limit=True), "limit must be int or None, not the bool True"),
        (lambda: evaluate(rules="no"), "rules must be bool, not the str 'no'"),
        (lambda: evaluate(split=["test"]), "split must be str, not the list"),
        (lambda: evaluate(report=1), "report must be str or PathLike or None"),
        (lambda: evaluate(on_result="print"), "on_result must be Callable or None"),
        (lambda: compare(None, "b.json"), "a must be str or PathLike or Mapping or Sequence"),
        (lambda: train("default", 3), "out must be str or PathLike"),
    ],
)
def test_a_wrong_type_is_named(call, message):
    with pytest.raises(MLBTError, match=message):
        call()


def test_any_kind_of_number_will_do():
    @checked_arguments
    def product(count: int, rate: float) -> float:
        return count * rate

    assert product(np.int64(2), rate=3) == 6
