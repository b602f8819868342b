import numpy as np

from labelsift.project.audit import deal, membership


def test_membership_is_a_salted_share_and_never_takes_labelled_content():
    def members(salt, cohort=0):
        return {n for n in range(5000) if membership(str(n), salt=salt, share=0.1, cohort=cohort)["audit"]}

    assert 440 < len(members("a")) < 560
    assert len(members("a") & members("b")) < 90
    assert not members("a", cohort=None)


def test_the_rate_holds_when_only_a_few_places_of_each_queue_are_used():
    dealt = np.concatenate([deal([0] * 50, [1] * 50, share=0.1, start=used + 0.4)[:3] for used in range(0, 300, 3)])
    assert dealt.sum() == 30


def test_audit_tasks_left_over_come_after_the_ranking():
    assert deal("ab", "XYZ", share=0.5, start=0) == list("aXbYZ")
    assert deal("ab", "X", share=0, start=0) == list("abX")
