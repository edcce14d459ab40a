from examples.verl_reward import compute_score, env, rows


def test_compute_score_grades_each_row_against_its_own_task():
    for split in ("train", "eval"):
        for row, task in zip(rows(split), env.tasks(split)[:20], strict=False):
            episode, truth = env.start(task), row["reward_model"]["ground_truth"]
            assert row["prompt"] == episode.messages
            assert compute_score(row["data_source"], env.oracle(episode), truth) == 1
            assert compute_score(row["data_source"], "It is -987654.", truth, extra_info={}) == 0
