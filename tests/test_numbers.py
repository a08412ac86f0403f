import html

import pytest

from lmreport.report import numbers


@pytest.mark.parametrize(
    ("p", "alpha", "text"),
    [
        (0.0312, 0.05, ".031"),
        (0.04996, 0.05, ".04996"),
        (0.0504, 0.05, ".0504"),
        (0.0, 0.05, "< .001"),
        (0.0004, 0.0001, ".0004"),
        (0.9999, 0.05, "> .999"),
    ],
)
def test_a_p_value_stays_on_its_side_of_alpha(p, alpha, text):
    assert html.unescape(numbers.p_value(p, alpha, leading_zero=False)).replace("\xa0", " ") == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (numbers.fixed(-0.001, 2), "0.00"),
        (numbers.fixed(-12345.678, 1), "−12,345.7"),
        (numbers.significant(1.2344e-9, 3), "1.23&nbsp;×&nbsp;10<sup>−9</sup>"),
        (numbers.significant(9.9996, 4), "10.00"),
        (numbers.trimmed(3.5, 6), "3.5"),
        (numbers.bounded(0.99996, 3), "<z>0</z>.99996"),
        (numbers.percent(0.99999), "&gt;&nbsp;99.9%"),
    ],
)
def test_spelling(text, expected):
    assert text == expected
