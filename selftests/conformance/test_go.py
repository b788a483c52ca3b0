# SPDX-License-Identifier: GPL-2.0-only
"""What Go's subject alone can show, since its compiler never keeps a dead wrapper."""

import pytest
from subject import BLOCKS, BOUND_MIB, Subject

pytestmark = pytest.mark.only(condition=lambda driver: driver.name == "go")


def test_a_program_that_collects_by_itself_gets_no_collection_of_ours(subject: Subject) -> None:
    assert subject.excess("paced", BLOCKS) < BOUND_MIB
    assert subject.count("collections") == 0


def test_a_collection_for_growth_begins_at_an_allocation(subject: Subject) -> None:
    """At any other moment, nearly every one would finalize the block that is in use."""
    subject.do("careless", BLOCKS)
    assert int(subject.take("early")) < subject.count("collections") / 2
