"""Where verifiers finds gsm8k-last-number."""

from proofground.adapters.verifiers import expose

load_environment, __getattr__ = expose("gsm8k-last-number")
