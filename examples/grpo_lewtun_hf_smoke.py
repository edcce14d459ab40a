"""A few steps of GRPO on any environment, to see that training runs. Needs the extra `trl`.

python examples/grpo_lewtun_hf_smoke.py --vf-env your-owner/gsm8k-last-number --vf-dataset-size 64
"""

import argparse
import json
import tempfile

from proofground import ProofgroundError, load_environment
from proofground.adapters.trl import grpo_arguments


def train(options: argparse.Namespace, folder: str) -> None:
    env = load_environment(options.vf_env, **options.vf_env_args)

    # These take seconds to import, so a wrong call is refused first.
    from transformers import AutoTokenizer
    from trl import GRPOConfig, GRPOTrainer

    arguments = grpo_arguments(env, AutoTokenizer.from_pretrained(options.model))
    arguments["train_dataset"] = (rows := arguments["train_dataset"]).select(
        range(min(options.vf_dataset_size, len(rows)))
    )
    config = GRPOConfig(
        output_dir=folder,
        max_steps=options.max_steps,
        num_generations=4,
        per_device_train_batch_size=4,
        max_completion_length=options.max_tokens,
        use_cpu=not options.gpu,
        bf16=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    GRPOTrainer(options.model, args=config, **arguments).train()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def json_object(text: str) -> dict[str, object]:
    if not isinstance(value := json.loads(text), dict):
        raise argparse.ArgumentTypeError("must be a JSON object, like '{\"max_turns\": 3}'")
    return value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--vf-env", default="gsm8k-last-number", help="NAME, OWNER/NAME or a Python file")
    add("--vf-env-args", type=json_object, default={}, help="its arguments, as a JSON object")
    add("--vf-dataset-size", type=positive, default=64, help="how many training tasks")
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a hub id or a folder")
    add("--max-steps", type=positive, default=2)
    add("--max-tokens", type=positive, default=32, help="the longest reply")
    add("--gpu", action="store_true", help="train on a GPU, not the CPU")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as folder:
            train(options, folder)
    except (ProofgroundError, OSError) as error:  # OSError: there is no such model
        parser.exit(2, f"error: {' '.join(str(error).split())}\n")


if __name__ == "__main__":
    main()
