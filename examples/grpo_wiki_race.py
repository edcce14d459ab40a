"""Teach a 135M model one-link wiki races on a CPU. Needs the extra `trl`.

python examples/grpo_wiki_race.py FOLDER
"""

import argparse
import json
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

from proofground import load_environment
from proofground.adapters.trl import grpo_arguments

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TRAINED_LAYERS = 12  # of 30, which more than halves the backward pass
RACES = {
    "data": "builtin",
    "distance": [1, 1],
    "max_turns": 1,
    "max_links": 3,
    # Without this the model hardly ever makes a legal move, and GRPO has nothing to prefer.
    "system_prompt": (
        "Reply with only a tag, such as <link>1</link>, <link>2</link> or <link>3</link>."
    ),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="for the model, its log and the races' arguments")
folder = parser.parse_args().folder
folder.mkdir(parents=True, exist_ok=True)
(folder / "races.json").write_text(json.dumps(RACES))

model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).requires_grad_(False)
model.model.layers[-TRAINED_LAYERS:].requires_grad_(True)
config = GRPOConfig(
    output_dir=str(folder),
    max_steps=24,
    learning_rate=5e-5,
    lr_scheduler_type="constant",
    num_generations=4,
    per_device_train_batch_size=8,
    max_completion_length=10,
    activation_checkpointing=False,
    use_cpu=True,
    bf16=False,
    logging_steps=1,
    save_strategy="no",
    report_to="none",
)
env = load_environment("wiki-race", **RACES)
arguments = grpo_arguments(env, AutoTokenizer.from_pretrained(MODEL))
trainer = GRPOTrainer(model, args=config, **arguments)
trainer.train()
trainer.save_model()
trainer.save_state()
