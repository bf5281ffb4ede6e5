"""What the tests share: matrices, reference answers, back ends and array libraries."""

import pytest

pytest.register_assert_rewrite("support.checks", "support.driver", "support.operations")
