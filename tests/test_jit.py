import time

from impasto.jit import ahead


def test_work_done_ahead_comes_in_order_and_is_bounded():
    begun = []

    def work(n):
        begun.append(n)
        time.sleep(0.002 * (n % 3))
        return n

    for n, result in enumerate(ahead(work, range(20), 4)):
        assert result == n and max(begun) <= n + 4
    assert n == 19
