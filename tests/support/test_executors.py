import threading

import pytest

from lowlight.support.executors import open_executor, ordered_map


@pytest.mark.parametrize("workers", [1, 3])
def test_results_keep_their_order_and_few_tasks_are_in_flight(workers):
    started = []
    with open_executor(workers) as (executor, _):
        for index, result in enumerate(ordered_map(executor, lambda n: started.append(n) or n, range(50), ahead=4)):
            assert result == index
            assert len(started) <= index + 4
    assert index == 49


def test_one_worker_runs_where_ctrl_c_reaches_it():
    with open_executor(1) as (executor, _):
        assert executor.submit(threading.current_thread).result() is threading.main_thread()
