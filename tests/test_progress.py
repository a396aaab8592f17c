from concurrent.futures import Executor, Future, ThreadPoolExecutor

from imm.progress import Progress, finish, share_out


def squared(number):
    yield number
    return number**2


def report(step):
    return Progress(0, str(step))


def test_results_come_in_order_wherever_the_pieces_run():
    here, pooled, seen = [], [], []
    finish(share_out(squared, [3, 1], here, report), lambda progress: seen.append(progress.message))
    with ThreadPoolExecutor(2) as pool:
        finish(share_out(squared, [3, 1], pooled, report, pool))
    assert here == pooled == [9, 1]
    assert seen == ["3", "None", "1", "None"]


def test_closing_a_job_cancels_the_waiting_pieces():
    futures = []

    class Idle(Executor):
        def submit(self, *_):
            futures.append(Future())
            return futures[-1]

    steps = share_out(squared, [1, 2], [], report, Idle())
    next(steps)
    steps.close()
    assert [future.cancelled() for future in futures] == [True, True]
