from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from fewfit.lazy import cached_property


def test_two_threads_compute_one_property_at_the_same_time():
    meeting = Barrier(2, timeout=20)

    class Slow:
        @cached_property
        def place(self):
            return meeting.wait()

    both = [Slow(), Slow()]
    with ThreadPoolExecutor(2) as pool:
        places = list(pool.map(lambda each: each.place, both))
    assert sorted(places) == [0, 1]
    assert [each.place for each in both] == places
