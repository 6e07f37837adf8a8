from tests.api.bad_requests import METHODS, send_bad_requests


def test_bad_requests_are_refused_with_a_reason_and_change_nothing():
    findings = send_bad_requests(count=2000, seed=0)
    assert findings.faults == []
    assert set(findings.refused) == {method.name for method in METHODS}
