"""Where verifiers finds code-humaneval-multiturn."""

from proofground.adapters.verifiers import expose

load_environment, __getattr__ = expose("code-humaneval-multiturn")
