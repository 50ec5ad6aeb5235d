"""Messages in Chinese keep their arguments."""

import pytest
from sphinx_npu.site.reasons import reason_in


@pytest.mark.parametrize(
    ("reason", "kept"),
    [
        ("the table has no row for any", "any"),
        ("the page allows bfloat16 for shapes, parameters", "shapes, parameters"),
        ("the table has `long and wide` as the default of Product", "`long and wide`"),
        ("the table has `long and wide` as the default of Product", "Product"),
        ("aclnnA under 950 is 'rank 2 and more'", "rank 2 and more"),
    ],
)
def test_arguments_stay_as_they_are(reason, kept):
    translated = reason_in("zh_CN", reason)
    assert translated != reason
    assert kept in translated
