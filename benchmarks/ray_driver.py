"""What a call to a Ray actor costs the driver: python -m benchmarks.ray_driver"""

import statistics
import time

from proofground import load_environment
from proofground.adapters.ray import RayPool


def main() -> None:
    env = load_environment("code-humaneval")
    tasks = list(env.tasks("eval")[:300])
    replies = [env.oracle(env.start(task)) for task in tasks]
    costs = []
    with RayPool(env, "local") as pool:
        for _ in range(3):
            began = time.process_time()
            results = pool.advance(tasks, replies)
            costs.append((time.process_time() - began) / len(tasks) * 1e3)
            assert all(isinstance(each, tuple) and each[1] and each[1].success for each in results)
    print(f"{statistics.median(costs):.2f} ms of CPU a call ({min(costs):.2f} to {max(costs):.2f})")


if __name__ == "__main__":
    main()
