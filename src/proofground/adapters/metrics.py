"""What frameworks must be told of an environment's scores before any is played."""

from proofground.core.environment import Environment


def metric_names(env: Environment) -> tuple[str, ...]:
    """Those that it declares, or else those that its oracle earns on the first task."""
    if env._metric_names:
        return env._metric_names
    episode = env.start((env.tasks("eval") or env.tasks("train"))[0])
    while not episode.done:
        episode = env.advance(episode, env.oracle(episode), reasoning="")
    return tuple(env.score(episode).metrics)
